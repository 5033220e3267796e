import { type SessionCheck, spotOf } from '../check.ts';

export const cannotTell: SessionCheck = ({ untracedTurns, digest }) =>
  untracedTurns === 0
    ? undefined
    : {
        code: 'cannot-tell',
        severity: 'info',
        message: `Cannot tell whether it is shared: several senders can reach it, and no sender is recorded for ${untracedTurns} of its latest turns.`,
        fix: 'With logging.level "debug" and diagnostics.enabled, OpenClaw logs who writes to which session.',
        ...spotOf(digest.unnamedTurns.at(-1)),
      };
