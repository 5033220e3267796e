import { andMore, spotOf, type TranscriptCheck } from '../check.ts';

export const unreadLine: TranscriptCheck = ({ digest: { unread } }) =>
  unread && {
    code: 'unread-line',
    severity: 'warning',
    message: `Line ${unread.first.line} ${unread.first.damage}, so it was passed over.${andMore(unread)}`,
    fix: 'Look at that line. If another program writes to this transcript, stop it.',
    ...spotOf(unread.first),
  };
