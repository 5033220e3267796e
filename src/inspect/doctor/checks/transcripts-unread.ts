import { NO_FILES_HINT } from '../../../storage/installation.ts';
import type { StateCheck } from '../check.ts';

export const transcriptsUnread: StateCheck = ({ installation: { can } }) =>
  !can.readFiles
    ? [
        {
          code: 'transcripts-unread',
          severity: 'info',
          message: "Only the rows were checked: a gateway's API does not serve transcripts as they are stored.",
          fix: NO_FILES_HINT,
        },
      ]
    : [];
