import { plainId } from '../../rules/identity-links.ts';
import type { ChatLine } from './chat-lines.ts';

/** What a reply's context held of one other sender. */
export interface Exposure {
  /** Their id, in its plain spelling. */
  senderId: string;
  messages: number;
  /** More of their messages had been compacted into the summary that the model saw. */
  summarised: number;
}

export interface ExposedLine extends ChatLine {
  /** For a reply, the sender whom it answers. For a message, its sender. */
  senderId?: string;
  exposure?: Exposure[];
}

type Counts = Map<string, number>;

const senderIdOf = ({ sender }: ChatLine): string | undefined => sender?.id && plainId(sender.id);

function count(turns: readonly ChatLine[], counts: Counts = new Map()): Counts {
  for (const id of turns.map(senderIdOf)) if (id) counts.set(id, (counts.get(id) ?? 0) + 1);
  return counts;
}

interface Rules {
  /** The same for two ids of one person. */
  personOf(senderId: string): string;
  /** How many of the latest user turns the channel's settings let into a request. */
  historyLimit?: number;
}

/** Marks each reply with the messages of other people that were in its context. */
export function markExposure(turns: readonly ChatLine[], { personOf, historyLimit }: Rules): ExposedLine[] {
  const asked: number[] = [];
  let start = 0;
  let inContext: Counts = new Map();
  let inSummary: Counts = new Map();
  let answering: string | undefined;
  return turns.map((turn, index) => {
    if (turn.keeps !== undefined) {
      const kept = Math.max(start, index - turn.keeps);
      inSummary = turn.kind === 'compaction' ? count(turns.slice(start, kept), inSummary) : new Map();
      inContext = count(turns.slice(kept, index));
      start = kept;
      return turn;
    }
    if (turn.kind !== 'reply') {
      if (turn.entryId === undefined || turn.entryId !== turns[index - 1]?.entryId) asked.push(index);
      // The limit counts the turns before the one being answered.
      const first = (historyLimit && asked.at(-historyLimit - 1)) || 0;
      if (first > start) [start, inSummary, inContext] = [first, new Map(), count(turns.slice(first, index))];
      count([turn], inContext);
      answering = senderIdOf(turn);
      return { ...turn, senderId: answering };
    }
    const person = answering && personOf(answering);
    const others = [...new Set([...inContext.keys(), ...inSummary.keys()])].filter((id) => personOf(id) !== person);
    const exposure = (person ? others : []).map((senderId) => ({
      senderId,
      messages: inContext.get(senderId) ?? 0,
      summarised: inSummary.get(senderId) ?? 0,
    }));
    return { ...turn, senderId: answering, exposure: exposure.length > 0 ? exposure : undefined };
  });
}
