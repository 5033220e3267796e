import fs from 'node:fs';
import type { Finding } from '../../../model/finding.ts';
import { type OutgoingReply, REPLY_LIFE_MS } from '../../../model/outbox.ts';
import { MINUTE, roughDuration } from '../../../model/time.ts';
import { adapterMark, outboxFile, readOutbox } from '../../../storage/outbox.ts';
import type { StateCheck } from '../check.ts';

const LATE_MS = 5 * MINUTE;

const replies = ({ length }: OutgoingReply[]): string => (length === 1 ? '1 reply has' : `${length} replies have`);

/** Someone who takes the replies from the output of `inbound` never acknowledges one, and has nothing to fix. */
export const outboxBacklog: StateCheck = ({ installation: { paths }, now }) => {
  if (!fs.existsSync(adapterMark(paths.stateDir))) return [];
  const { waiting, expired } = readOutbox(paths.stateDir, now);
  const late = waiting.filter(({ createdAt }) => now - createdAt > LATE_MS);
  const [oldest] = [...expired, ...late];
  if (!oldest) return [];
  const sentences = [
    late.length > 0 && `${replies(late)} waited in the outbox for over ${roughDuration(LATE_MS)}.`,
    expired.length > 0 && `${replies(expired)} expired there after ${roughDuration(REPLY_LIFE_MS)}, undelivered.`,
    `The oldest is for ${oldest.channel}:${oldest.peer}, from ${roughDuration(now - oldest.createdAt)} ago.`,
  ];
  const finding: Finding = {
    code: 'outbox-backlog',
    severity: 'warning',
    message: sentences.filter(Boolean).join(' '),
    fix: 'Check that the adapter runs, and acknowledges what it sends. "clawscope outbox" lists what waits.',
    file: outboxFile(paths.stateDir),
  };
  return [finding];
};
