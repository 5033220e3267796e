import { redactedStart } from '../../model/secrets.ts';
import type { Transcript } from '../../model/source.ts';
import type { Peer } from '../../rules/identity-links.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { isModelReply, isSilent } from '../../rules/turns/calls.ts';
import type { Speaker } from '../../rules/turns/speakers.ts';
import { type HistoryItem, itemText, walkHistory } from '../history/history.ts';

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
