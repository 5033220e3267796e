import type { GatewayClient } from '../../gateway/client.ts';
import { deliveryTo, recipientOf } from '../../gateway/delivery.ts';
import { NotNow, Unreachable } from '../../gateway/errors.ts';
import type { Answer, Method } from '../../gateway/protocol.ts';
import { type MessageToSend, Send, type SendResult } from '../../gateway/send.ts';
import { ownerParams } from '../../gateway/session.ts';
import { Failure } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { MINUTE } from '../../model/time.ts';
import type { WriteResult } from '../backend.ts';
import type { Checked, GatewayStep } from './plan.ts';

/** A compaction waits for a model. */
const LONGEST_CALL_MS = 15 * MINUTE;

type Told = Pick<WriteResult, 'status' | 'reply' | 'note'>;

const OUTCOMES: Record<SendResult['status'], Told> = {
  answered: { status: 'done' },
  aborted: { status: 'aborted', note: t`The turn was aborted.` },
  unanswered: { status: 'done', note: t`The message is stored, and its turn ended without a reply.` },
  followed: { status: 'done', note: t`This is the session's next reply. Its history does not show the message.` },
  dropped: { status: 'dropped', note: t`The gateway took the message, and never ran it.` },
};

/** These calls have no idempotency key, so they are never repeated. */
export async function callOnce<M extends Method>(client: GatewayClient, method: M, params: object): Promise<Answer<M>> {
  try {
    return await client.call(method, params, LONGEST_CALL_MS);
  } catch (error) {
    if (!(error instanceof Unreachable) || error instanceof NotNow) throw error;
    const hint = t`${method} may or may not have taken effect. Look at the session before you ask again.`;
    throw new Unreachable(error.message, hint);
  }
}

async function send(
  client: GatewayClient,
  message: MessageToSend,
  wait: boolean,
  onAccepted?: () => void,
): Promise<Told> {
  const sending = new Send(client, message);
  const accepted: Told = { status: 'accepted', note: t`The gateway has the message, and runs it on its own.` };
  let isAccepted = false;
  try {
    await sending.submit();
    isAccepted = true;
    onAccepted?.();
    if (!wait) return accepted;
    const { status, reply } = await sending.outcome();
    return { ...OUTCOMES[status], reply };
  } catch (error) {
    if (client.isClosed && isAccepted) return accepted;
    if (!client.isClosed && !(error instanceof Unreachable)) throw error;
    const what = isAccepted ? t`It had taken the message, and no reply was seen` : t`It may not have the message`;
    throw new Unreachable(t`The gateway went out of reach. ${what}.`, t`Look at the history before you send it again.`);
  } finally {
    sending.close();
  }
}

async function compact(
  client: GatewayClient,
  { target, instructions }: GatewayStep & { action: 'compact' },
): Promise<Told> {
  const { key } = target;
  if (instructions) {
    // Only the chat command takes instructions, and it reports in words.
    const { reply, ...told } = await send(client, { session: target, text: `/compact ${instructions}` }, true);
    if (/compaction failed/i.test(reply ?? ''))
      throw new Failure('compaction-failed', reply ?? '', t`The history is unchanged.`);
    return { status: /compaction skipped/i.test(reply ?? '') ? 'unchanged' : told.status, note: reply ?? told.note };
  }
  const {
    ok,
    compacted,
    reason = t`no reason given`,
  } = await callOnce(client, 'sessions.compact', { key, ...ownerParams(target) });
  if (compacted) return { status: 'done', note: t`Compacted.` };
  if (ok !== false || /already|nothing|no real|too (small|short)/i.test(reason))
    return { status: 'unchanged', note: t`Not compacted: ${reason}` };
  throw new Failure(
    'compaction-failed',
    t`The gateway could not compact ${key}: ${reason}`,
    t`The history is unchanged.`,
  );
}

async function spawn(
  client: GatewayClient,
  { target, name, parent, task }: GatewayStep & { action: 'spawn' },
): Promise<WriteResult> {
  const { key, sessionId } = await callOnce(client, 'sessions.create', {
    key: target.key,
    agentId: target.agentId,
    label: name,
    parentSessionKey: parent?.key,
  });
  const told = task === undefined ? undefined : await send(client, { session: { key }, text: task }, true);
  return { sessionKey: key, sessionId, ...(told ?? { status: 'done', note: t`Session created.` }) };
}

/** `onAccepted` is called once the gateway has a message, which may be long before its reply. */
export async function takeStep(client: GatewayClient, checked: Checked, onAccepted: () => void): Promise<WriteResult> {
  const { step, rules, row, recipient } = checked;
  if (step.action === 'spawn') return spawn(client, step);
  const { key } = step.target;
  const session = { sessionKey: key, sessionId: row?.sessionId };
  const address = { key, ...ownerParams(step.target) };
  const expected = { expectedSessionId: row?.sessionId };
  const guard = rules.guardsPatch && expected;
  switch (step.action) {
    case 'send': {
      const message = {
        session: step.target,
        text: step.text,
        delivery: row && recipient ? deliveryTo(row) : undefined,
      };
      const told = await send(client, message, step.wait, onAccepted);
      const chat = told.reply === undefined ? undefined : recipientOf(row);
      const note =
        chat && (recipient ? t`Handed over for delivery to ${chat}.` : t`Stored, and not delivered to ${chat}.`);
      return { ...session, ...told, note: told.note ?? note };
    }
    case 'new':
    case 'reset': {
      if (row?.archived) await callOnce(client, 'sessions.patch', { ...address, archived: false, ...guard });
      const { entry } = await callOnce(client, 'sessions.reset', {
        ...address,
        reason: step.action,
        ...(rules.guardsReset && expected),
      });
      return { sessionKey: key, sessionId: entry?.sessionId, status: 'done', note: t`New session started.` };
    }
    case 'compact':
      return { ...session, ...(await compact(client, step)) };
    case 'abort': {
      const { status } = await callOnce(client, 'sessions.abort', {
        ...address,
        ...(rules.clearsQueue && { clearQueued: true }),
      });
      return status === 'aborted'
        ? { ...session, status: 'done', note: t`The turn was aborted.` }
        : { ...session, status: 'unchanged', note: t`No turn was running.` };
    }
    case 'end':
      await callOnce(client, 'sessions.patch', { ...address, archived: true, ...guard });
      return { ...session, status: 'done', note: t`Session archived. Its history is kept.` };
    case 'override':
      await callOnce(client, 'sessions.patch', { ...address, sendPolicy: step.policy });
      return { ...session, status: 'done', note: t`Send policy: ${step.policy ?? t`as the config says`}.` };
  }
}
