import * as z from 'zod';
import { epochMs, lenient, text } from '../../../model/lenient.ts';
import { quotedError } from '../../../model/provider-error.ts';
import { deliveryOf, type Row } from '../../../model/session.ts';
import { MINUTE } from '../../../model/time.ts';
import { isSilent } from '../../../rules/speaker.ts';
import { type SessionCheck, type StateCheck, utcMinute } from '../check.ts';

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
