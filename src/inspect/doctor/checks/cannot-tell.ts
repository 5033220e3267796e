import { counted } from '../../../model/numbers.ts';
import { type SessionCheck, spotOf } from '../check.ts';

export const cannotTell: SessionCheck = ({ untracedTurns, digest }) =>
  untracedTurns === 0
    ? undefined
    : {
        code: 'cannot-tell',
        severity: 'info',
        message: `Cannot tell whether it is shared: several senders can reach it, and no sender is recorded for ${counted(untracedTurns, 'turn')}.`,
        fix: 'With logging.level "debug" and diagnostics.enabled, OpenClaw logs who writes to which session.',
        ...spotOf(digest.unnamedTurns.at(-1)),
      };
