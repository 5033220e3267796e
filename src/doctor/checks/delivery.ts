import fs from 'node:fs';
import * as z from 'zod';
import { configSnippet } from '../../config/spellings.ts';
import type { Finding } from '../../model/finding.ts';
import { epochMs, fold, lenient, text } from '../../model/lenient.ts';
import { counted } from '../../model/numbers.ts';
import { type OutgoingReply, REPLY_LIFE_MS } from '../../model/outbox.ts';
import { quotedError } from '../../model/provider-error.ts';
import { deliveryOf, originOf, type Row } from '../../model/session.ts';
import { MINUTE, roughDuration } from '../../model/time.ts';
import { kindOf } from '../../rules/keys.ts';
import { isSilent } from '../../rules/turns/calls.ts';
import { adapterMark, outboxFile, readOutbox } from '../../storage/outbox.ts';
import { LONGEST_RUN_MS, type SessionCheck, type StateCheck, spotOf, utcMinute } from './check.ts';

const LONGEST_WAIT_MS = 10 * MINUTE;
const SETTLED = ['delivered', 'suppressed'];

const pendingSchema = z.object({
  text,
  createdAt: epochMs,
  lastError: text,
  context: lenient(z.object({ channel: text, to: text })),
  deliveries: lenient(z.array(z.object({ state: text }))),
});

/** Up to 2026.7 the parts are fields of the row, beside a flag. */
function pendingOf(row: Row): z.infer<typeof pendingSchema> | undefined {
  if (row.pendingFinalDelivery !== true) return pendingSchema.safeParse(row.pendingFinalDelivery).data;
  return pendingSchema.parse({
    text: row.pendingFinalDeliveryText ?? '',
    createdAt: row.pendingFinalDeliveryCreatedAt,
    lastError: row.pendingFinalDeliveryLastError,
    context: row.pendingFinalDeliveryContext,
  });
}

const targetOf = ({ channel = 'its chat', to = '' }: { channel?: string; to?: string }): string =>
  to.startsWith(`${channel}:`) ? to : `${channel}${to && `:${to}`}`;

const lastErrorOf = (error: string | undefined): string =>
  error ? `Its last error: ${quotedError(error)}.` : 'No error is recorded.';

export const undeliveredReply: SessionCheck = ({ session: { row, store }, isOlderThan }) => {
  const pending = row.pendingFinalDelivery ? pendingOf(row) : undefined;
  if (pending?.createdAt === undefined) return undefined;
  const { text: reply, createdAt, deliveries = [], context, lastError } = pending;
  const isSettled = deliveries.length > 0 && deliveries.every(({ state = '' }) => SETTLED.includes(state));
  if (isSettled || (reply !== undefined && isSilent(reply)) || !isOlderThan(createdAt, LONGEST_WAIT_MS))
    return undefined;
  return {
    code: 'undelivered-reply',
    severity: 'warning',
    message: `A reply has been waiting for delivery to ${targetOf(context?.channel ? context : deliveryOf(row))} since ${utcMinute(createdAt)}. ${lastErrorOf(lastError)}`,
    fix: 'Check the channel with "openclaw channels status --probe". The reply is in the history, to send again by hand.',
    file: store,
  };
};

export const undeliveredFromQueue: StateCheck = ({ queues: { file, deliveries } }) =>
  deliveries.map(({ sessionKey, channel, to, waiting, attempts, lastError }) => {
    const target = targetOf({ channel, to });
    return {
      code: 'undelivered-reply',
      severity: 'warning',
      message: `${waiting === 1 ? 'A message' : `Each of ${waiting} messages`} to ${target} has failed ${waiting === 1 ? '' : 'up to '}${attempts} times in the outbound queue. ${lastErrorOf(lastError)}`,
      fix: 'Check the target, its upper and lower case too, and the channel: "openclaw channels status --probe".',
      sessionKey,
      subject: target,
      file,
    };
  });

const FOR_ALL = 'messages.visibleReplies';
const FOR_ROOMS = 'messages.groupChat.visibleReplies';

export const replyKeptPrivate: SessionCheck = ({ installation, session: { key, row }, digest }) => {
  const { config, detection } = installation;
  const turns = digest.history.personTurns?.slice(-2) ?? [];
  if (
    detection.owner !== 'openclaw' ||
    turns.length < 2 ||
    !turns.every(({ ending, hasSent }) => ending === 'answered' && !hasSent)
  )
    return undefined;
  const { visibleReplies: forAll, groupChat } = Object(config.settings.messages);
  const forRooms = kindOf(key, row) === 'group' ? groupChat?.visibleReplies : undefined;
  if ((forRooms ?? forAll) !== 'message_tool') return undefined;
  const channel = fold(deliveryOf(row).channel ?? row.channel ?? originOf(row)?.provider);
  if (channel === '' || channel === 'webchat') return undefined;
  const setting = forRooms ? FOR_ROOMS : FOR_ALL;
  return {
    code: 'reply-kept-private',
    severity: 'warning',
    message: `Its last two answers never reached ${channel}: ${setting} is "message_tool", and the model answered in plain text instead of calling that tool.`,
    fix: `Set ${setting} to "automatic", or use a model that calls tools reliably.`,
    snippet: configSnippet(setting, 'automatic'),
    ...spotOf(turns[0]?.spot),
  };
};

const LATE_MS = 5 * MINUTE;

const replies = ({ length }: OutgoingReply[]): string => (length === 1 ? '1 reply has' : `${length} replies have`);

/** Without an adapter a late reply is only a note, since someone may take the replies from the output of `inbound`. */
export const outboxBacklog: StateCheck = ({ installation: { paths }, now }) => {
  const hasAdapter = fs.existsSync(adapterMark(paths.stateDir));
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
    severity: hasAdapter || expired.length > 0 ? 'warning' : 'info',
    message: sentences.filter(Boolean).join(' '),
    fix: `${hasAdapter ? 'Check that the adapter runs, and acknowledges what it sends.' : 'No reply was ever acknowledged. Whatever delivers them should pass their ids to "clawscope outbox --ack".'} "clawscope outbox" lists what waits.`,
    file: outboxFile(paths.stateDir),
  };
  return [finding];
};

export const stuckInbox: StateCheck = ({ queues: { file, stuckChats } }) =>
  stuckChats.map(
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

export const subagentUnreported: StateCheck = ({ queues: { file, unreportedRuns }, now }) =>
  unreportedRuns.flatMap(({ runId, requesterKey, childKey, status, endedAt, lastError }) => {
    const isGivenUp = status === 'failed' || status === 'suspended';
    if (!isGivenUp && now - (endedAt ?? now) <= LONGEST_RUN_MS) return [];
    const why = lastError ? `: ${quotedError(lastError)}` : '';
    return {
      code: 'subagent-unreported',
      severity: 'warning',
      message: `A sub-agent finished, but its result never came back here (delivery ${status}${why}). The result is in ${childKey}.`,
      fix: `Hand it over again: openclaw tasks retry ${runId}`,
      sessionKey: requesterKey,
      subject: runId,
      file,
    };
  });
