import { assertMessage, namedSession } from '../../engine/queue/sending.ts';
import type { GatewayClient } from '../../gateway/client.ts';
import { recipientOf } from '../../gateway/delivery.ts';
import type { ListedRow } from '../../gateway/protocol.ts';
import { fetchSessionRow } from '../../gateway/session.ts';
import { BadInput, NotFound, Refusal } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import type { Target } from '../../model/session.ts';
import { mainKey } from '../../rules/keys.ts';
import type { GatewayRules } from '../../rules/profiles/gateway.ts';
import { queuePolicy } from '../../rules/queue.ts';
import { decideReset } from '../../rules/reset.ts';
import { decideSend } from '../../rules/send-policy.ts';
import { parseSlashCommand, withPlainCommand } from '../../rules/slash-commands.ts';
import type { Installation } from '../../storage/installation.ts';
import type { SessionWrite } from '../backend.ts';

/** A write as a gateway takes it. */
export type GatewayStep =
  | Exclude<SessionWrite, { action: 'inbound' | 'spawn' }>
  | (Extract<SessionWrite, { action: 'spawn' }> & { target: Target })
  | { action: 'override'; target: Target; policy: string | null };

/** A step that the gateway can take now. */
export interface Checked {
  step: GatewayStep;
  rules: GatewayRules;
  /** The session as the gateway has it. Absent when the step creates it. */
  row?: ListedRow;
  /** `channel:peer`, for a send that is to be delivered. */
  recipient?: string;
  /** The text of a send starts with a reset trigger. */
  resetsFirst?: boolean;
  /** Why the gateway may reset the session before it takes the message. */
  dueReset?: string;
  /** The step is taken only when no turn is running. */
  needsIdle: boolean;
}

/** Commands that have a method go by it: as text they can fail and still look like success, or meet the send policy. */
function stepOf(write: SessionWrite, { profile, config }: Installation): GatewayStep {
  if (write.action === 'inbound') {
    const hint = t`Use "clawscope session send", or write to the bot on the channel itself.`;
    throw new Refusal('needs-engine', t`A gateway takes channel messages only from its own channels.`, hint);
  }
  if (write.action === 'spawn')
    return { ...write, target: namedSession(write.agentId, write.kind, write.name, profile) };
  if (write.action !== 'send') return write;
  const { target, text } = write;
  const command = parseSlashCommand(text, config.settings);
  if (command?.name === 'reset' && command.rest === '')
    return { action: command.trigger === '/reset' ? 'reset' : 'new', target };
  if (command?.name === 'compact')
    return { action: 'compact', target, instructions: command.instructions || undefined };
  if (command?.name === 'stop') return { action: 'abort', target };
  const patch = command?.name === 'send' ? command.patch : undefined;
  if (patch) return { action: 'override', target, policy: patch.sendPolicy ?? null };
  return command ? { ...write, text: withPlainCommand(text) } : write;
}

/** The gateway would create a session that it is asked to reset or patch and does not have. */
export async function gatewayRowOf(
  client: GatewayClient,
  target: Target,
  mayCreate: boolean,
): Promise<ListedRow | undefined> {
  const { key, sessionId } = target;
  const row = await fetchSessionRow(client, target);
  if (!row && (!mayCreate || sessionId !== undefined)) {
    throw new NotFound(
      'session-not-found',
      t`The gateway has no session ${key}.`,
      t`"clawscope session list" shows the keys.`,
    );
  }
  if (sessionId !== undefined && row?.sessionId !== undefined && row.sessionId !== sessionId) {
    const message = t`Nothing was done: the gateway has ${key} as ${row.sessionId}, not as ${sessionId}.`;
    throw new Refusal('session-changed', message, t`It may have been reset meanwhile. Look at it again.`);
  }
  return row;
}

function checkSend(
  step: GatewayStep & { action: 'send' },
  row: ListedRow | undefined,
  rules: GatewayRules,
  installation: Installation,
): Checked {
  const { text, deliver } = step;
  const { key } = step.target;
  const { profile, sessions } = installation;
  const { settings } = installation.config;
  assertMessage(text);
  if (row?.archived) throw new Refusal('session-ended', t`${key} is archived.`, t`Start it afresh with /new.`);
  // The API leaves a row's own settings out.
  const session = { key, row: { ...sessions.find((one) => one.key === key)?.row, ...row } };
  const { decision, reason, setting } = decideSend(session, settings, profile);
  if (decision === 'deny') {
    const hint = t`Send "/send on" to allow it for this session${setting ? t`, or change ${setting}` : ''}.`;
    throw new Refusal('send-denied', t`Sending to ${key} is denied: ${reason}.`, hint);
  }
  const recipient = deliver ? recipientOf(row) : undefined;
  if (deliver && !recipient) {
    throw new Refusal('no-recipient', t`${key} has no chat to deliver to.`, t`Send it without delivery.`);
  }
  const isSteered = text.trim().startsWith('/') || queuePolicy(session, settings, profile).mode === 'steer';
  const resetsFirst = parseSlashCommand(text, settings)?.name === 'reset';
  const due = row && !resetsFirst ? decideReset(session, settings, profile, Date.now()) : undefined;
  return {
    step,
    rules,
    row,
    recipient,
    resetsFirst,
    dueReset: due?.stale ? due.cause : undefined,
    needsIdle: resetsFirst || (rules.steeringBreaksTurn && isSteered),
  };
}

/** Asks the gateway how things stand, and throws if the write cannot or should not be made. Changes nothing. */
export async function checkWrite(
  client: GatewayClient,
  installation: Installation,
  write: SessionWrite,
): Promise<Checked> {
  const step = stepOf(write, installation);
  const rules = client.rules;
  if (step.action === 'spawn') {
    if (step.task !== undefined) assertMessage(step.task);
    if (step.parent) await gatewayRowOf(client, step.parent, false);
    if (await gatewayRowOf(client, step.target, true)) {
      throw new BadInput(
        'session-exists',
        t`${step.target.key} exists already.`,
        t`Choose another name, or send to it.`,
      );
    }
    return { step, rules, needsIdle: false };
  }
  const { key, agentId } = step.target;
  const isMain = key === mainKey(agentId, installation.config.settings, installation.profile);
  const row = await gatewayRowOf(client, step.target, isMain && (step.action === 'send' || step.action === 'new'));
  if (step.action === 'send') return checkSend(step, row, rules, installation);
  if (step.action === 'compact' && step.extractive) {
    // The gateway's own way of compacting without a model, `maxLines`, cuts the history off.
    throw new Refusal('needs-engine', t`A gateway compacts only with its model.`, t`Leave out --extractive.`);
  }
  if (step.action === 'end' && !rules.archives) {
    const message = t`OpenClaw ${client.hello?.server.version} cannot archive a session.`;
    throw new Refusal('gateway-too-old', message, t`Reset it instead, or upgrade OpenClaw.`);
  }
  if ((step.action === 'compact' || step.action === 'end') && row?.hasActiveRun) {
    throw new Refusal('session-busy', t`A turn is running in ${key}.`, t`Wait for it to end, or abort it first.`);
  }
  return { step, rules, row, needsIdle: (step.action === 'new' || step.action === 'reset') && !step.abortRunning };
}
