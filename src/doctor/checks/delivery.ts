import fs from 'node:fs';
import { OUTBOX_LATE_MS } from '../../inspect/trace/delivery.ts';
import { LONGEST_RUN_MS } from '../../inspect/trace/endings.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { counted } from '../../model/numbers.ts';
import { type OutgoingReply, REPLY_LIFE_MS } from '../../model/outbox.ts';
import { quotedError } from '../../model/provider-error.ts';
import { roughDuration } from '../../model/time.ts';
import { adapterMark, outboxFile, readOutbox } from '../../storage/outbox.ts';
import type { StateCheck } from './check.ts';

const replies = ({ length }: OutgoingReply[]): string => counted(length, 'reply has', 'replies have');

/** Without an adapter a late reply is only a note, since someone may take the replies from the output of `inbound`. */
export const outboxBacklog: StateCheck = ({ installation: { paths }, now }) => {
  const hasAdapter = fs.existsSync(adapterMark(paths.stateDir));
  const { waiting, expired } = readOutbox(paths.stateDir, now);
  const late = waiting.filter(({ createdAt }) => now - createdAt > OUTBOX_LATE_MS);
  const [oldest] = [...expired, ...late];
  if (!oldest) return [];
  const sentences = [
    late.length > 0 && t`${replies(late)} waited in the outbox for over ${roughDuration(OUTBOX_LATE_MS)}.`,
    expired.length > 0 && t`${replies(expired)} expired there after ${roughDuration(REPLY_LIFE_MS)}, undelivered.`,
    t`The oldest is for ${oldest.channel}:${oldest.peer}, from ${roughDuration(now - oldest.createdAt)} ago.`,
  ];
  const finding: Finding = {
    code: 'outbox-backlog',
    severity: hasAdapter || expired.length > 0 ? 'warning' : 'info',
    message: sentences.filter(Boolean).join(' '),
    fix: t`${hasAdapter ? t`Check that the adapter runs, and acknowledges what it sends.` : t`No reply was ever acknowledged. Whatever delivers them should pass their ids to "clawscope outbox --ack".`} "clawscope outbox" lists what waits.`,
    file: outboxFile(paths.stateDir),
  };
  return [finding];
};

export const subagentUnreported: StateCheck = ({ account: { records }, now }) =>
  records.unreportedRuns.flatMap(({ runId, requesterKey, childKey, status, endedAt, lastError }) => {
    const isGivenUp = status === 'failed' || status === 'suspended';
    if (!isGivenUp && now - (endedAt ?? now) <= LONGEST_RUN_MS) return [];
    const why = lastError ? `: ${quotedError(lastError)}` : '';
    return {
      code: 'subagent-unreported',
      severity: 'warning',
      message: t`A sub-agent finished, but its result never came back here (delivery ${status}${why}). The result is in ${childKey}.`,
      fix: t`Hand it over again: openclaw tasks retry ${runId}`,
      sessionKey: requesterKey,
      subject: runId,
      file: records.file,
    };
  });
