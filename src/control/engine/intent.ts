import type { Submission } from '../../engine/queue/dispatcher.ts';
import { chatsIn, newItem } from '../../engine/queue/queueing.ts';
import { assertMessage, assertName, namedSession, spawnedRow } from '../../engine/queue/sending.ts';
import { SessionFiles, type SessionRef } from '../../engine/sessions/session-files.ts';
import type { Writer } from '../../engine/sessions/writer.ts';
import { PARTED } from '../../model/cure.ts';
import { Refusal } from '../../model/errors.ts';
import { type Item, type Origin, senderOf } from '../../model/inbox.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { type Chat, chatAt, chatOfRow } from '../../model/outbox.ts';
import type { Row } from '../../model/session.ts';
import { GROUP_ADMINS, mayCommand } from '../../rules/group-admins.ts';
import { parseSlashCommand, type SlashCommand } from '../../rules/slash-commands.ts';
import { routeApart } from '../../rules/twins.ts';
import { chosenAgent, type Installation } from '../../storage/installation.ts';
import { InboxFile } from '../../storage/write/inbox-file.ts';
import { changedMeanwhile, type InboundMessage, type SessionWrite } from '../backend.ts';

/** A write in the engine's terms: items for the session's inbox, or a command that is answered at once. */
export interface Intent extends Pick<Submission, 'items' | 'cutsIn' | 'soleChat'> {
  messageId?: string;
  files: SessionFiles;
  /** As it is, or as it will start. */
  row: Row;
  origin: Origin;
  command?: Exclude<SlashCommand, { name: 'reset' | 'compact' }>;
}

type Work = Pick<Intent, 'items' | 'command' | 'cutsIn'>;

const OPERATOR: Origin = { kind: 'operator' };

function workFor(text: string, origin: Origin, { config }: Installation, more: Partial<Item> = {}): Work {
  const hasImages = more.images !== undefined;
  if (text !== '' || !hasImages) assertMessage(text);
  // What a scheduler or a webhook passes on is data, whatever it starts with.
  const isPerson = origin.kind === 'operator' || origin.kind === 'chat';
  const command = isPerson ? parseSlashCommand(text, config.settings, origin.kind === 'operator') : undefined;
  const message = (body: string): Item[] => (body || hasImages ? [newItem('message', body, origin, more)] : []);
  if (!command) return { items: message(text) };
  if (origin.kind === 'chat' && !mayCommand(command, origin.address, origin.senderId, config.settings)) {
    const refusal = t`${senderOf(origin)} may not use ${command.name === 'reset' ? command.trigger : `/${command.name}`} in a group.`;
    throw new Refusal('command-denied', refusal, t`Only those in ${GROUP_ADMINS} may.`);
  }
  if ('mistake' in command) throw command.mistake;
  if (command.name === 'reset') {
    const rest = message(command.rest);
    return { items: [newItem('reset', command.trigger, origin, rest.length > 0 ? { isPrelude: true } : {}), ...rest] };
  }
  return command.name === 'compact'
    ? { items: [newItem('compact', command.instructions, origin)] }
    : { items: [], command };
}

/** The chat that a session belongs to, even before its first turn has made a row. */
async function chatRecordedIn(writer: Writer, session: SessionRef): Promise<Chat | undefined> {
  const inbox = new InboxFile(writer.installation().paths.stateDir, session).read();
  return chatOfRow(await new SessionFiles(writer, session).row()) ?? chatsIn(inbox)[0];
}

async function arrival(
  message: InboundMessage,
  writer: Writer,
): Promise<{ session: SessionRef; origin: Origin; chat: string; soleChat?: Chat }> {
  const installation = writer.installation();
  const { source, senderName } = message;
  const { config, profile } = installation;
  if ('kind' in source) {
    return {
      session: namedSession(chosenAgent(installation), source.kind, source.id, profile),
      origin: source,
      chat: source.kind,
    };
  }
  const { senderId = source.peerId } = message;
  for (const [what, name] of Object.entries({ ...source, senderId, senderName }))
    if (name !== undefined) assertName(what, name);
  const {
    agentId,
    sessionKey: key,
    namesPeer,
  } = await routeApart(source, config.settings, profile, (key, agentId) => chatRecordedIn(writer, { key, agentId }));
  const soleChat = namesPeer && profile.routing.idsKeepCase ? chatAt(source) : undefined;
  if (agentId === null || key === null) {
    throw new Refusal('no-agent', t`No agent takes this message.`, t`Add a binding, or mark one agent as the default.`);
  }
  // In a room the model is told who speaks, if only by id.
  const name = senderName ?? (source.chatType === 'direct' ? undefined : message.senderId);
  const origin: Origin = { kind: 'chat', address: source, senderId, senderName: name };
  return {
    session: { agentId, key },
    origin,
    soleChat,
    chat: [fold(source.channel), fold(source.accountId), soleChat ? fold(source.peerId) : source.peerId.trim()].join(
      ':',
    ),
  };
}

/** Only native state has an outbox. */
function assertDelivers({ detection }: Installation, remedy: string): void {
  if (detection.owner === 'native') return;
  throw new Refusal(
    'needs-gateway',
    t`Only OpenClaw's gateway can deliver a reply to its chats.`,
    t`Start it, or ${remedy}.`,
  );
}

function chatToDeliverTo(key: string, row: Row, installation: Installation): Chat {
  assertDelivers(installation, t`leave out --deliver`);
  const chat = chatOfRow(row);
  if (chat) return chat;
  throw new Refusal(
    'no-chat',
    t`No chat has written to ${key}, so there is none to deliver to.`,
    t`Leave out --deliver.`,
  );
}

function operatorWork(write: Extract<SessionWrite, { target: unknown }>, row: Row, installation: Installation): Work {
  switch (write.action) {
    case 'send':
      return workFor(write.text, OPERATOR, installation, {
        replyTo: write.deliver ? chatToDeliverTo(write.target.key, row, installation) : undefined,
      });
    case 'new':
    case 'reset':
      return {
        items: [newItem('reset', write.partsPeople ? PARTED : `/${write.action}`, OPERATOR)],
        cutsIn: write.abortRunning,
      };
    case 'compact':
      if (write.instructions?.trim()) assertMessage(write.instructions);
      return { items: [newItem('compact', write.instructions ?? '', OPERATOR, { extractive: write.extractive })] };
    case 'abort':
      return { items: [], command: { name: 'stop' } };
    case 'end':
      if (installation.detection.owner === 'native') return { items: [newItem('end', '', OPERATOR)] };
      throw new Refusal(
        'unsupported',
        t`OpenClaw's sessions have no ended state.`,
        t`Reset it, or silence it with "/send off".`,
      );
  }
}

/** Changes nothing. */
export async function intentOf(write: SessionWrite, writer: Writer): Promise<Intent> {
  const installation = writer.installation();
  if (write.action === 'inbound') {
    const { text, messageId: id, images, replyTo } = write.message;
    const { session, origin, chat, soleChat } = await arrival(write.message, writer);
    const files = new SessionFiles(writer, session);
    for (const [what, name] of Object.entries({ 'message id': id, ...replyTo }))
      if (name !== undefined) assertName(what, name);
    if (replyTo) assertDelivers(installation, t`name no chat`);
    // Channels number the messages of each chat on their own.
    const messageId = id && `${chat}:${id}`;
    const work = workFor(text, origin, installation, { images, replyTo: replyTo && chatAt(replyTo) });
    Object.assign(work.items.at(-1) ?? {}, { messageId });
    return { ...work, files, origin, messageId, soleChat, row: await files.row() };
  }
  if (write.action === 'spawn') {
    const { agentId, kind, name, parent, task } = write;
    const files = new SessionFiles(writer, namedSession(agentId, kind, name, installation.profile));
    const row = await spawnedRow(files, kind, name, parent?.key);
    if (task !== undefined) assertMessage(task);
    const items = [newItem('create', '', OPERATOR, { row }), ...(task ? [newItem('message', task, OPERATOR)] : [])];
    return { files, row, items, origin: OPERATOR };
  }
  const files = new SessionFiles(writer, write.target);
  const row = await files.row();
  const { sessionId = row.sessionId } = write.target;
  // A message or a stop is meant for the chat. The others are meant for the history that the operator saw.
  if (sessionId !== row.sessionId && !['send', 'abort'].includes(write.action)) throw changedMeanwhile(files.key);
  const work = operatorWork(write, row, installation);
  return { ...work, files, origin: OPERATOR, row: row.sessionId === undefined ? { chatType: 'direct', ...row } : row };
}
