import type { StateCheck } from '../check.ts';

export const transcriptsUnread: StateCheck = ({ installation: { storage } }) =>
  storage === 'gateway'
    ? [
        {
          code: 'transcripts-unread',
          severity: 'info',
          message: "Only the rows were checked: a gateway's API does not serve transcripts as they are stored.",
          fix: "Run clawscope on the gateway's machine, or on a copy of its state with --state-dir.",
        },
      ]
    : [];
