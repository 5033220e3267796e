import type { Engine } from '../../engine/engine.ts';
import { connectionOf, type ModelAccess, providerOf } from '../../engine/host.ts';
import { strategyOf } from '../../engine/memory/strategy.ts';
import { chatOf } from '../../engine/queue/queueing.ts';
import { assertNotEnded, checkSend, PERMISSION } from '../../engine/queue/sending.ts';
import { assertSoundConfig } from '../../engine/sessions/config-guard.ts';
import { resetReason } from '../../engine/sessions/lifecycle.ts';
import { ModelFailure } from '../../llm/provider.ts';
import { PARTED } from '../../model/cure.ts';
import { Failure, NotFound } from '../../model/errors.ts';
import { hasWork, type Inbox, type Item, isMessage } from '../../model/inbox.ts';
import { t } from '../../model/language.ts';
import { counted } from '../../model/numbers.ts';
import { defaultAgent, rosterOf } from '../../rules/agents.ts';
import { DEFAULT_AGENT, normaliseId } from '../../rules/keys.ts';
import { queuePolicy } from '../../rules/queue.ts';
import type { WritePlan } from '../backend.ts';
import type { Intent } from './intent.ts';

type Sentence = string | false | undefined;

function compactionEffects({ files, row }: Intent, { extractive }: Item, { model, provider }: ModelAccess): Sentence[] {
  if (row.sessionId === undefined)
    throw new NotFound('session-not-found', t`${files.key} has no history yet.`, t`Send it a message first.`);
  if (provider instanceof ModelFailure && !extractive && !files.isNative) {
    throw new Failure(
      provider.code,
      provider.message,
      t`${provider.hint}\nOr compact without a model: pass --extractive.`,
    );
  }
  const usesModel = !extractive && !(provider instanceof ModelFailure);
  const strategy = files.installation.profile.engine.flushesOnRequest
    ? strategyOf(files.installation, usesModel)
    : undefined;
  return [
    usesModel
      ? t`${model.provider}/${model.id} summarises the older turns.`
      : t`The older turns give way to excerpts${extractive ? '' : t`, as no model is configured`}.`,
    strategy &&
      t`Notes go to ${files.workspace}/memory first${strategy.name === 'module' ? t`, by running ${strategy.file}` : ''}.`,
    t`The transcript keeps every message.`,
  ];
}

function messageEffects({ files }: Intent, item: Item, connection: ModelAccess): Sentence[] {
  const chat = files.isNative && chatOf(item);
  const fate = chat
    ? t`goes to the outbox, for ${chat.channel}:${chat.peer}`
    : t`is stored, and not delivered to any chat`;
  providerOf(connection);
  const strategy = strategyOf(files.installation, true);
  return [
    t`${connection.model.provider}/${connection.model.id} answers. The reply ${fate}.`,
    !files.isNative && t`The turn has the engine's own system prompt and tools, not OpenClaw's.`,
    strategy?.name === 'module' && t`If the session has to be compacted, ${strategy.file} is run.`,
  ];
}

function effectsOf(item: Item, intent: Intent, connection: ModelAccess): Sentence[] {
  switch (item.kind) {
    case 'message':
      return messageEffects(intent, item, connection);
    case 'compact':
      return compactionEffects(intent, item, connection);
    case 'reset':
      return [
        t`The transcript is archived beside the store.`,
        item.text === PARTED
          ? t`No undo brings it back, since that would mix people again.`
          : t`The session key, its settings and memory are kept.`,
        intent.cutsIn && t`Tasks that it started in other sessions are stopped.`,
      ];
    case 'create':
      return [t`${intent.files.key} is created.`];
    case 'end':
      return [t`Its history is kept.`, t`Sends are refused until /new or a message from its chat starts it afresh.`];
  }
}

function timing({ files, row, items, command, cutsIn }: Intent, inbox: Inbox): Sentence {
  const count = inbox.waiting.filter(isMessage).length;
  const waiting = count > 0 && counted(count, 'waiting message');
  if (command?.name === 'stop') {
    if (!hasWork(inbox)) return t`Nothing is running here. Tasks that it started elsewhere are stopped.`;
    return t`The running turn is aborted${waiting ? t`, and ${waiting} dropped` : ''}. So are the tasks that it started.`;
  }
  if (command) return 'patch' in command && command.patch && t`The /${command.name} setting of this session changes.`;
  if (!hasWork(inbox)) return undefined;
  if (cutsIn) return t`The running turn is aborted first${waiting ? t`, and ${waiting} answered afterwards` : ''}.`;
  const { mode } = queuePolicy({ key: files.key, row }, files.installation.config.settings, files.installation.profile);
  return items.every(isMessage)
    ? t`A turn is running, and the queue mode is ${mode}.`
    : t`It waits for the running turn${waiting ? t` and ${waiting}` : ''} to finish.`;
}

async function dueReset({ files, row, items: [item] }: Intent, inbox: Inbox): Promise<Sentence> {
  if (!item || !isMessage(item) || row.sessionId === undefined) return undefined;
  const reason = await resetReason(files, row, { items: [item], wasQueued: hasWork(inbox) });
  return reason && t`A reset is due (${reason}): the transcript is archived first, and the model sees none of it.`;
}

/** A mistyped `--agent` would otherwise make a new agent. Without a list, any name is one. */
function assertKnownAgent({ agentId, installation: { config, profile, sessions } }: Intent['files']): void {
  const listed = rosterOf(config.settings).map(({ id }) => id);
  const known = [...listed, defaultAgent(config.settings, profile) ?? DEFAULT_AGENT];
  if (
    listed.length === 0 ||
    known.includes(normaliseId(agentId, DEFAULT_AGENT)) ||
    sessions.some((one) => one.agentId === agentId)
  )
    return;
  throw new NotFound('no-such-agent', t`There is no agent "${agentId}".`, t`The config lists ${listed.join(', ')}.`);
}

/** Throws whatever stands in the way, before anything is accepted. */
export async function planOf(intent: Intent, engine: Engine): Promise<WritePlan> {
  const { files, row, items, origin } = intent;
  if (origin.kind !== 'operator' || items.some(isMessage)) assertSoundConfig(files.installation);
  if (row.sessionId === undefined) assertKnownAgent(files);
  files.assertWritable(row);
  const inbox = engine.inboxOf(files).read();
  const isSend = origin.kind === 'operator' && items.some(isMessage);
  if (isSend && items[0]?.kind !== 'reset') assertNotEnded(inbox, row);
  const asks = isSend && checkSend(files, row);
  const connection = connectionOf(engine.host, files, row);
  const effects = [
    timing(intent, inbox),
    await dueReset(intent, inbox),
    ...items.flatMap((item) => effectsOf(item, intent, connection)),
  ];
  return { effects: effects.filter((effect) => typeof effect === 'string'), askBecause: asks ? PERMISSION : undefined };
}
