import type { Item, Outcome } from '../../model/inbox.ts';
import { chatKey, type OutgoingReply } from '../../model/outbox.ts';
import { isSilent } from '../../rules/turns/calls.ts';
import type { InboxFile } from '../../storage/write/inbox-file.ts';
import { addReplies } from '../../storage/write/outbox-file.ts';
import { chatOf } from '../queue/queueing.ts';
import type { SessionFiles } from '../sessions/session-files.ts';

/** Someone in a chat hears what came of their command. The operator reads the note. */
export const toldToChat = ({ origin, isPrelude }: Item, outcome: Outcome): Outcome =>
  origin.kind !== 'chat' || isPrelude || outcome.error || outcome.reply !== undefined
    ? outcome
    : { ...outcome, reply: outcome.note?.split(/(?<=\.) /)[0] };

/**
 * Puts a reply into the outbox, once for each chat that the items it answers are from or for. It comes before the
 * items leave the inbox, and may be repeated after a crash.
 */
export async function postReply(
  files: SessionFiles,
  inbox: InboxFile,
  items: readonly Item[],
  outcome: Outcome,
): Promise<void> {
  const { reply: text } = outcome;
  if (text === undefined) return;
  const byChat = new Map<string, OutgoingReply>();
  for (const item of files.isNative ? items : []) {
    const chat = isSilent(text) ? undefined : chatOf(item);
    if (chat) byChat.set(chatKey(chat), { createdAt: files.now(), id: item.id, sessionKey: files.key, ...chat, text });
  }
  const purged =
    byChat.size > 0 ? await addReplies(files.installation.paths.stateDir, [...byChat.values()], files.now()) : [];
  for (const { id, sessionKey, channel, peer } of purged)
    files.log('reply.expired', undefined, { level: 'warn', trace_id: id, sessionKey, to: `${channel}:${peer}` });
  const messageIds = items.flatMap(({ messageId }) => messageId ?? []);
  if (messageIds.length > 0) await inbox.rememberReply(messageIds, outcome);
}
