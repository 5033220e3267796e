import type { Item, Origin, Outcome } from '../../model/inbox.ts';
import { inLanguage, loadLanguage, t } from '../../model/language.ts';
import { chatKey, type OutgoingReply } from '../../model/outbox.ts';
import { isSilent } from '../../rules/turns/calls.ts';
import type { InboxFile } from '../../storage/write/inbox-file.ts';
import { addReplies } from '../../storage/write/outbox-file.ts';
import { chatOf } from '../queue/queueing.ts';
import type { SessionFiles } from '../sessions/session-files.ts';

/** Words a reply to a command: for a chat in the language that the config names, and for the operator in theirs. */
export async function wordedFor({ kind }: Origin, { installation }: SessionFiles, say: () => string): Promise<string> {
  if (kind !== 'chat') return say();
  const language = installation.config.settings.session?.language ?? 'en';
  await loadLanguage(language);
  return inLanguage(language, say);
}

function whatCameOf(kind: Item['kind'], { status }: Outcome): string {
  if (kind === 'message') return status === 'unchanged' ? t`Nothing was running.` : t`Stopped.`;
  if (kind !== 'compact') return t`New session started.`;
  if (status === 'unchanged') return t`Nothing to compact: there are no older turns to summarise.`;
  return status === 'aborted' ? t`The compaction was aborted, and nothing was changed.` : t`Compacted.`;
}

/** Someone in a chat hears what came of their command. The operator reads the note. */
export async function toldToChat(
  files: SessionFiles,
  { origin, kind, isPrelude }: Item,
  outcome: Outcome,
): Promise<Outcome> {
  if (origin.kind !== 'chat' || isPrelude || outcome.error || outcome.reply !== undefined) return outcome;
  return { ...outcome, reply: await wordedFor(origin, files, () => whatCameOf(kind, outcome)) };
}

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
