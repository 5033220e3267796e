import { hasWork } from '../../../model/inbox.ts';
import { isSuspended, readInboxes, readLease, standstillOf } from '../../../storage/inbox.ts';
import type { StateCheck } from '../check.ts';

export const suspendedSender: StateCheck = ({ installation }) =>
  readInboxes(installation.paths.stateDir).flatMap(({ file, inbox }) => {
    const lease = readLease(file);
    if (inbox === 'damaged' || !hasWork(inbox) || !lease || !isSuspended(lease)) return [];
    return {
      code: 'suspended-sender',
      severity: 'warning',
      message: `Process ${lease.pid} has this session's turn, and ${standstillOf(lease)}.`,
      fix: `Let it go on${lease.isCertain ? ` (fg, or kill -CONT ${lease.pid})` : ''}. Or abort the turn, or send a message: either takes the session over.`,
      sessionKey: inbox.key,
      file: lease.file,
    };
  });
