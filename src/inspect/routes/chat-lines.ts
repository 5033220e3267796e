import { t } from '../../model/language.ts';
import { redactedStart } from '../../model/secrets.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { type Peer, plainId } from '../../rules/identity-links.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { isModelReply, isSilent } from '../../rules/turns/calls.ts';
import type { SeenSender } from '../../rules/turns/senders.ts';
import type { Speaker } from '../../rules/turns/speakers.ts';
import { type HistoryItem, itemText, walkHistory } from '../history/history.ts';
import type { SenderEvidence } from './sender-evidence.ts';

/** Far more than a context holds, and few enough to read in a moment. */
const MOST_ITEMS = 2000;
/** Room for a secret to be masked whole before the line is cut to the screen. */
const KEPT_CHARS = 1000;

/** A step of the conversation, as far as it matters for who heard whom. */
export interface ChatLine {
  kind: Speaker | 'reply' | 'compaction' | 'reset' | 'gap';
  at?: number;
  entryId?: string;
  text: string;
  sender?: Partial<Peer> & { name?: string };
  inferredFrom?: string;
  mayBePasted?: boolean;
  /** For a compaction or a reset: how many of the turns before it the model still sees. */
  keeps?: number;
}

const opening = (text: string): string => redactedStart(text.trim(), KEPT_CHARS);

function turnsOf(item: HistoryItem): ChatLine[] {
  const { entry, time: at, utterances, kind } = item;
  const place = { at, entryId: entry?.id };
  if (kind === 'compaction' || kind === 'reset') return [{ kind, ...place, text: '', keeps: 0 }];
  if (utterances) {
    return utterances.map(({ speaker, text, sender, channelInferred, mayBePasted }) => ({
      mayBePasted,
      kind: speaker,
      ...place,
      text: opening(text),
      sender: sender && { ...sender, channelInferred },
    }));
  }
  const message = entry?.message;
  const text = isModelReply(message) ? itemText(item) : '';
  return !isSilent(text) ? [{ kind: 'reply', ...place, text: opening(text) }] : [];
}

function withoutPastedSenders(turns: ChatLine[]): ChatLine[] {
  if (!turns.some(({ kind }) => kind === 'unknown')) return turns;
  return turns.map((turn) => (turn.mayBePasted ? { ...turn, kind: 'unknown', sender: undefined } : turn));
}

/** The latest turns of the active branch, oldest first. */
export async function readChatLines(
  transcript: Transcript,
  profile: Profile,
  signal?: AbortSignal,
): Promise<{ turns: ChatLine[]; hasOlder: boolean }> {
  const newestFirst: ChatLine[] = [];
  const cuts = new Map<string | null | undefined, { turn: ChatLine; index: number }>();
  const keepFrom = (entryId: string | null | undefined): void => {
    const cut = cuts.get(entryId);
    if (cut) cut.turn.keeps = newestFirst.length - cut.index;
  };
  let items = 0;
  for await (const item of walkHistory(transcript, profile, { signal })) {
    if (++items > MOST_ITEMS) break;
    if (item.behindGap) newestFirst.push({ kind: 'gap', text: '', keeps: 0 });
    const turns = turnsOf(item);
    newestFirst.push(...turns.toReversed());
    keepFrom(item.entry?.id);
    // The first entry kept may be a bookkeeping one, which shows only as a parent.
    keepFrom(item.entry?.parentId);
    const firstKept = item.entry?.firstKeptEntryId;
    if (turns[0] && firstKept) cuts.set(firstKept, { turn: turns[0], index: newestFirst.length });
  }
  return { turns: withoutPastedSenders(newestFirst.reverse()), hasOlder: items > MOST_ITEMS };
}

export async function withInferredSenders(
  session: Session,
  transcript: Transcript,
  turns: ChatLine[],
  evidence: SenderEvidence,
  signal?: AbortSignal,
): Promise<ChatLine[]> {
  const unnamed = turns.filter(({ kind }) => kind === 'unknown');
  const times = unnamed.map(({ at }) => at);
  const inferences = await evidence.inferSenders(session, transcript, times, signal);
  const inferenceOf = new Map(unnamed.map((turn, index) => [turn, inferences[index]]));
  return turns.map((turn) => {
    const { sender, channel, source } = inferenceOf.get(turn) ?? {};
    if (sender) return { ...turn, kind: 'person', sender: { ...sender, name: sender.names[0] }, inferredFrom: source };
    return channel === 'webchat' ? { ...turn, kind: 'operator' } : channel ? { ...turn, sender: { channel } } : turn;
  });
}

/** A collected batch may give only a name, which counts if exactly one sender goes by it. */
export function withIds(turns: ChatLine[], senders: readonly SeenSender[]): ChatLine[] {
  return turns.map((turn) => {
    const name = turn.sender?.id === undefined ? turn.sender?.name : undefined;
    const [namesake, another] = name === undefined ? [] : senders.filter(({ names }) => names.includes(name));
    return namesake && !another ? { ...turn, sender: { ...namesake, name }, inferredFrom: t`the name` } : turn;
  });
}

/** The turns up to the last reset that kept nothing, and those after it. */
export function splitAtReset(turns: readonly ChatLine[]): [before: ChatLine[], since: ChatLine[]] {
  const start = turns.findLastIndex(({ kind, keeps }) => kind === 'reset' && keeps === 0) + 1;
  return [turns.slice(0, start), turns.slice(start)];
}

/** Those who spoke in these turns, and any earlier ones that the doctor has met. */
export function sendersOf(turns: readonly ChatLine[], examined: readonly SeenSender[]): SeenSender[] {
  const senders = new Map<string, SeenSender>();
  for (const { sender, inferredFrom } of turns) {
    if (sender?.id === undefined) continue;
    const { id, name, channel, channelInferred } = sender;
    const known = senders.get(plainId(id)) ?? { id, channel, channelInferred, inferredFrom, names: [], turns: 0 };
    const names = name === undefined ? known.names : [...known.names.filter((other) => other !== name), name];
    senders.set(plainId(id), { ...known, names, turns: known.turns + 1 });
  }
  return [...examined.filter(({ id }) => !senders.has(plainId(id))), ...senders.values()];
}
