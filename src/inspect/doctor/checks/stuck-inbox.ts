import { counted } from '../../../model/numbers.ts';
import { quotedError } from '../../../model/provider-error.ts';
import { type StateCheck, utcMinute } from '../check.ts';

export const stuckInbox: StateCheck = ({ queues: { file, stuckLanes } }) =>
  stuckLanes.map(
    ({ channel, account, lane = 'without a name', waiting, receivedAt, attempts, lastError, claimOwner }) => {
      const oldest = [
        `The oldest came at ${utcMinute(receivedAt)} and has had ${counted(attempts, 'attempt')}`,
        claimOwner && `is claimed by ${claimOwner}`,
        lastError && `last failed with ${quotedError(lastError)}`,
      ];
      return {
        code: 'stuck-inbox',
        severity: 'error',
        message: `${counted(waiting, 'incoming message')} on ${channel} cannot get past lane ${lane}, so that chat is not answered. ${oldest.filter(Boolean).join(', ')}.`,
        fix: 'Run "openclaw gateway restart", which frees a dead claim. If the same error returns, "clawscope logs" shows what that message trips over.',
        subject: `${channel} ${account} ${lane}`,
        file,
      };
    },
  );
