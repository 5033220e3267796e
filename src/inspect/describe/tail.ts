import { entryTime } from '../../model/entry.ts';
import { isJump } from '../../model/jump.ts';
import { promptTokens } from '../../model/message.ts';
import { grouped } from '../../model/numbers.ts';
import { plainError } from '../../model/provider-error.ts';
import type { Transcript } from '../../model/source.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { isSuccessfulCall } from '../../rules/turns/calls.ts';
import { firstEntry } from '../../storage/lines.ts';
import { type HistoryItem, itemText, walkHistory } from '../history/history.ts';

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

  lastError?: { message: string; at?: number; recovered: boolean };
  lastCall?: { tokens: number; at?: number; shrunkSince: boolean };
  /** `provider/id` of the last successful call. */
  model?: string;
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
  let items = 0;
  /** A later turn that someone waited for has got its reply, or a reset has come since. */
  let isSettled = false;
  for await (const item of walkHistory(transcript, profile)) {
    if (++items > MOST_ITEMS) break;
    const { entry, time: at } = item;
    const message = entry?.message;
    if (item.behindGap) {
      tail.forgettings.push({ kind: 'gap', at, cause: 'a missing entry cuts off all before it', entryId: entry?.id });
    }
    const forgetting = forgettingAt(item);
    if (forgetting) tail.forgettings.push(forgetting);
    for (const { startedBy, ending, lastFailure } of item.turns.toReversed()) {
      const hasReplied = ending === 'answered' || ending === 'silent';

      if (lastFailure)
        tail.lastError ??= {
          message: plainError(lastFailure.error),
          at: lastFailure.at,
          recovered: isSettled || hasReplied,
        };
      isSettled ||= hasReplied && startedBy !== 'heartbeat' && startedBy !== 'cron';
    }
    isSettled ||= item.kind === 'reset';
    if (message && isSuccessfulCall(message)) {
      tail.model ??= `${message.provider}/${message.model}`;
      tail.lastCall ??= { tokens: promptTokens(message.usage), at, shrunkSince: tail.forgettings.length > 0 };
    }
  }
  return tail;
}
