import { NOT_UTF8 } from '../../model/encoding.ts';
import { type Entry, entryTime } from '../../model/entry.ts';
import { isJump, jumpIn } from '../../model/jump.ts';
import { t } from '../../model/language.ts';
import { LIMITS, tooMuchAtOnce } from '../../model/limits.ts';
import { textOf, toolCallsOf } from '../../model/message.ts';
import { NEWER_LINE } from '../../model/newer.ts';
import { counted } from '../../model/numbers.ts';
import type { Sight } from '../../model/sighting.ts';
import { sightingJson } from '../../model/sighting.ts';
import type { Transcript } from '../../model/source.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { isMirror, mirrors } from '../../rules/turns/copies.ts';
import { isRuntimeContext, type Utterance } from '../../rules/turns/speakers.ts';
import { BackwardTurns, startsTurn, type Turn } from '../../rules/turns/turn.ts';
import { type BranchLine, type WalkOptions, walkBranch } from '../../storage/branch.ts';

/** Something worth showing from the active branch. Bookkeeping entries are left out. */
export type HistoryItem = BranchLine & {
  kind: 'message' | 'compaction' | 'reset' | 'note' | 'damage';
  time?: number;
  /** For a user message. */
  utterances?: readonly Utterance[];
  /** The turns that begin here, as far as this walk has seen them. */
  turns: Turn[];
  /** The bookkeeping entries that follow it, newest first. A compaction may cut at one. */
  unshown?: Entry[];
};

function kindOf(entry: Entry): HistoryItem['kind'] | undefined {
  if (entry.type === 'message') return entry.message ? 'message' : undefined;
  if (entry.type === 'compaction' || entry.type === 'reset') return entry.type;
  const jump = jumpIn(entry);
  if (jump) return jump.undoes === undefined ? 'note' : undefined;
  const isShown = entry.type === 'branch_summary' || (entry.type === 'custom_message' && !isRuntimeContext(entry));
  return isShown ? 'note' : undefined;
}

/** Newest first, past compactions and resets. */
export async function* walkHistory(
  transcript: Transcript,
  profile: Profile,
  options?: WalkOptions,
): AsyncGenerator<HistoryItem> {
  const reading = new BackwardTurns(profile);
  let mirror: HistoryItem | undefined;
  let behindGap = false;
  let unshown: Entry[] = [];
  let isLastLine = options?.after === undefined && options?.from === undefined;
  for await (const line of walkBranch(transcript, profile, { ...options, passesNewer: true })) {
    const { entry } = line;
    behindGap ||= line.behindGap ?? false;
    const kind = entry ? kindOf(entry) : 'damage';
    // A last line without its newline may still be growing.
    const isGrowing =
      !entry &&
      isLastLine &&
      line.text !== NEWER_LINE &&
      line.position + Buffer.byteLength(line.text) >= (transcript.size() ?? 0);
    const turns = entry ? reading.add(entry) : [];
    isLastLine = false;
    if (!kind && entry) unshown.push(entry);
    if (!kind || isGrowing) continue;
    const utterances = entry && startsTurn(entry) ? turns[0]?.utterances : undefined;
    const item = { ...line, kind, time: entry && entryTime(entry), utterances, turns, behindGap, unshown };
    behindGap = false;
    unshown = [];
    if (mirror?.entry && !(entry && mirrors(mirror.entry, entry))) yield mirror;
    mirror = entry && isMirror(entry) ? item : undefined;
    if (!mirror) yield item;
  }
  if (mirror) yield mirror;
}

/** Keeps a file of nothing but damaged lines from being read whole. */
const MOST_MARKERS = 1000;

interface HistoryPage {
  /** Oldest first. */
  items: HistoryItem[];
  hasOlder: boolean;
}

/** The last `limit` messages, with the markers among them. */
export async function readHistory(
  transcript: Transcript,
  profile: Profile,
  limit: number,
  options?: WalkOptions,
): Promise<HistoryPage> {
  const items: HistoryItem[] = [];
  let messages = 0;
  let chars = 0;
  for await (const item of walkHistory(transcript, profile, options)) {
    if (messages >= limit || items.length - messages >= MOST_MARKERS) return { items: items.reverse(), hasOlder: true };
    chars += item.text.length;
    if (chars > LIMITS.answerChars) throw tooMuchAtOnce(t`Lower --limit, or use "clawscope session export".`);
    items.push(item);
    if (item.kind === 'message') messages++;
  }
  return { items: items.reverse(), hasOlder: false };
}

/** What the item says, without envelopes. */
export function itemText({ entry, utterances, damage }: HistoryItem): string {
  if (utterances) return utterances.map(({ text }) => text).join('\n\n');
  if (!entry) return t`This line ${damage}.`;
  if (isJump(entry)) return t`Rewound: ${counted(jumpIn(entry)?.messages ?? 0, 'message')} left the conversation`;
  return entry.summary ?? textOf(entry.message?.content ?? entry.content);
}

/** An item for scripts. Compactions, resets and damage have the role `system` and say which in `type`. */
export function itemJson(item: HistoryItem, sight?: Sight): object {
  const { kind, entry, time, utterances = [], behindGap } = item;
  const message = entry?.message;
  const senders = utterances.flatMap(({ sender }) => sender ?? []);
  const calls = message
    ? toolCallsOf(message).map(({ id, name, arguments: input }) => ({ id, name, arguments: input }))
    : [];
  return {
    id: entry?.id ?? null,
    type: kind,
    role: message?.role ?? 'system',
    text: itemText(item),
    timestamp: time ?? null,
    speaker: utterances.at(-1)?.speaker,
    sender: senders[0],
    senders: senders.length > 1 ? senders : undefined,
    toolCalls: calls.length > 0 ? calls : undefined,
    toolName: message?.toolName,
    error: message?.errorMessage,
    behindGap: behindGap || undefined,
    ...(message && sight && sightingJson(sight({ id: entry?.id, time }, true))),
  };
}

export function pageJson(
  { sessionKey, sessionId, file }: Transcript,
  { items, hasOlder }: HistoryPage,
  sight?: Sight,
): object {
  const damaged = items.flatMap(({ position, damage, isGarbled }) =>
    damage || isGarbled ? { file, position, cause: damage ?? NOT_UTF8 } : [],
  );
  const messages = items.filter(({ entry }) => entry && !isJump(entry)).map((item) => itemJson(item, sight));
  return { sessionKey: sessionKey ?? null, sessionId, messages, hasOlder, damaged };
}
