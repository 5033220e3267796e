import { type SessionCheck, spotOf } from '../check.ts';

export const cannotTell: SessionCheck = ({ untracedTurns, digest }) =>
  untracedTurns === 0
    ? undefined
    : {
        code: 'cannot-tell',
        severity: 'info',
        message: `Cannot tell who wrote ${untracedTurns} of its latest turns: no sender id is recorded, and several senders can reach it.`,
        fix: 'With logging.level "debug" and diagnostics.enabled, OpenClaw logs who writes to which session.',
        ...spotOf(digest.unnamedTurns.at(-1)),
      };
