import { entryTime } from '../../model/entry.ts';
import { isJump } from '../../model/jump.ts';
import { isInjected, isSuccessfulCall, promptTokens } from '../../model/message.ts';
import { grouped } from '../../model/numbers.ts';
import { plainError } from '../../model/provider-error.ts';
import type { Transcript } from '../../model/source.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { isHuman } from '../../rules/speaker.ts';
import { firstEntry } from '../../storage/lines.ts';
import { type HistoryItem, itemText, walkHistory } from '../history.ts';

/** Keeps describing a huge transcript instant. The row counts the compactions that lie further back. */
const MOST_ITEMS = 3000;

/** A moment at which the model stopped seeing something. */
export interface Forgetting {
  kind: 'compaction' | 'reset' | 'rewind' | 'gap';
  at?: number;
  cause: string;
  entryId?: string;
  /** The archive that holds what came before. */
  archivedId?: string;
  /** That this archive was the session's is a guess. */
  isInferred?: boolean;
}

/** What the end of a transcript says about a session. */
export interface Tail {
  startedAt?: number;
  unanswered?: { text: string; at?: number };
  lastError?: { message: string; at?: number; recovered: boolean };
  lastCall?: { tokens: number; at?: number; shrunkSince: boolean };
  /** The newest reply, if it was one that is never delivered. */
  silentReply?: string;
  /** Newest first. */
  forgettings: Forgetting[];
}

function forgettingAt(item: HistoryItem): Forgetting | undefined {
  const { kind, entry, time: at } = item;
  if (entry && isJump(entry)) return { kind: 'rewind', at, cause: itemText(item), entryId: entry.id };
  if (kind === 'reset') return { kind, at, cause: entry?.reason ?? 'cause not recorded', entryId: entry?.id };
  if (kind !== 'compaction') return undefined;
  const size = entry?.tokensBefore ? `${grouped(entry.tokensBefore)} tokens summarised` : 'summarised';
  return { kind, at, cause: entry?.reason ? `${entry.reason}, ${size}` : size, entryId: entry?.id };
}

export async function readTail(transcript: Transcript, profile: Profile): Promise<Tail> {
  const header = await firstEntry(transcript);
  const tail: Tail = { startedAt: header?.type === 'session' ? entryTime(header) : undefined, forgettings: [] };
  // `replied`: to the turn that is being walked. `answered`: to this or a later turn that someone waited for.
  let [items, replied, answered] = [0, false, false];
  for await (const item of walkHistory(transcript, profile)) {
    if (++items > MOST_ITEMS) break;
    const { entry, time: at } = item;
    const message = entry?.message;
    if (item.behindGap) {
      tail.forgettings.push({ kind: 'gap', at, cause: 'a missing entry cuts off all before it', entryId: entry?.id });
    }
    const forgetting = forgettingAt(item);
    if (forgetting) tail.forgettings.push(forgetting);
    if (item.utterances) {
      const isScheduled = item.utterances.every(({ speaker }) => speaker === 'heartbeat' || speaker === 'cron');
      if (isScheduled && !answered) tail.silentReply = undefined;
      answered ||= replied && !isScheduled;
      replied = false;
    }
    answered ||= item.kind === 'reset';
    if (!answered && item.utterances?.some(({ speaker, text }) => isHuman(speaker) && !text.startsWith('/'))) {
      tail.unanswered ??= { text: itemText(item), at };
    }
    if (message?.role !== 'assistant' || isInjected(message)) continue;
    if (message.stopReason === 'error') {
      tail.lastError ??= { message: plainError(message.errorMessage), at, recovered: answered || replied };
    } else if (message.stopReason !== 'toolUse' && message.stopReason !== 'aborted') {
      if (!answered && !replied && !tail.unanswered && itemText(item).trim() === 'NO_REPLY')
        tail.silentReply = 'NO_REPLY';
      replied = true;
    }
    if (isSuccessfulCall(message)) {
      tail.lastCall ??= { tokens: promptTokens(message.usage), at, shrunkSince: tail.forgettings.length > 0 };
    }
  }
  return tail;
}
