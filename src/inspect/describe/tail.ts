import { entryTime } from '../../model/entry.ts';
import { isJump } from '../../model/jump.ts';
import { promptTokens } from '../../model/message.ts';
import { plainError } from '../../model/provider-error.ts';
import type { Transcript } from '../../model/source.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { isBoundary } from '../../rules/request/window.ts';
import { isSuccessfulCall } from '../../rules/turns/calls.ts';
import { firstEntry } from '../../storage/lines.ts';
import { type HistoryItem, walkHistory } from '../history/history.ts';

/** Keeps describing a huge transcript instant. The row counts the compactions that lie further back. */
const MOST_ITEMS = 3000;

const MOST_CHARS = 32 * 2 ** 20;

/** What the end of a transcript says about a session. */
export interface Tail {
  startedAt?: number;

  lastError?: { message: string; at?: number; recovered: boolean };
  lastCall?: { tokens: number; at?: number; shrunkSince: boolean };
  /** `provider/id` of the last successful call. */
  model?: string;
  /** Oldest first. */
  items: HistoryItem[];
}

export async function readTail(transcript: Transcript, profile: Profile): Promise<Tail> {
  const header = await firstEntry(transcript);
  const tail: Tail = { startedAt: header?.type === 'session' ? entryTime(header) : undefined, items: [] };
  let chars = 0;
  let hasShrunk = false;
  /** A later turn that someone waited for has got its reply, or a reset has come since. */
  let isSettled = false;
  for await (const item of walkHistory(transcript, profile)) {
    chars += item.text.length;
    if (tail.items.push(item) > MOST_ITEMS || (chars > MOST_CHARS && tail.lastCall)) break;
    const { entry, time: at } = item;
    const message = entry?.message;
    hasShrunk ||= item.behindGap || (entry !== undefined && (isBoundary(entry) || isJump(entry)));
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
      tail.lastCall ??= { tokens: promptTokens(message.usage), at, shrunkSince: hasShrunk };
    }
  }
  tail.items.reverse();
  return tail;
}
