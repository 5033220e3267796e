import type { Entry } from '../../model/entry.ts';
import { isJump } from '../../model/jump.ts';
import { promptTokens } from '../../model/message.ts';
import { isSuccessfulCall } from './calls.ts';
import type { Spot, Turn } from './turn.ts';

// A prompt grows by what was added. This finds the calls that did not, at the cost of a few sums.

/** No text takes more tokens than this for a stored byte. */
const MOST_TOKENS_A_BYTE = 0.5;
const NOTABLE = { tokens: 2000, share: 0.1 };
/** After a compaction or a reset, a prompt that still has this share of its size has not shrunk. */
const STILL_LARGE = 0.8;

interface Counted extends Spot {
  tokens: number;
  model: string;
}

export interface SizeChange {
  /** `stayed`: across a compaction or a reset. */
  kind: 'grew' | 'shrank' | 'stayed';
  from: Counted;
  to: Counted;
}

/** Takes a branch's entries oldest first. Only people's turns are compared: others may have another fixed prompt. */
export class Growth {
  private last?: Counted;
  private addedBytes = 0;
  private hasBoundary = false;
  private hasEnded = false;

  add(entry: Entry, spot: Spot, bytes: number, turn: Turn | undefined): SizeChange | undefined {
    const { type, message } = entry;
    if (type === 'leaf' || isJump(entry)) this.last = undefined;
    this.hasBoundary ||= type === 'compaction' || type === 'reset';
    const isCall = message !== undefined && entry.appendMode !== 'side' && isSuccessfulCall(message);
    // After a reply with nothing for the person, a gateway asks once more, without the fixed prompt.
    const isSecondAttempt = this.hasEnded;
    if (message) this.hasEnded = isCall && message.stopReason === 'stop';
    if (!isCall || isSecondAttempt || turn?.startedBy !== 'person') {
      this.addedBytes += bytes;
      return undefined;
    }
    const { last: from, addedBytes, hasBoundary } = this;
    const { line, entryId, at } = spot;
    const to = { line, entryId, at, tokens: promptTokens(message.usage), model: message.model ?? '' };
    this.last = to;
    this.addedBytes = bytes;
    this.hasBoundary = false;
    if (!from) return undefined;
    const notable = Math.max(NOTABLE.tokens, NOTABLE.share * from.tokens);
    if (hasBoundary) return to.tokens > STILL_LARGE * from.tokens ? { kind: 'stayed', from, to } : undefined;
    if (to.tokens < from.tokens - notable) return { kind: 'shrank', from, to };
    return to.tokens > from.tokens + addedBytes * MOST_TOKENS_A_BYTE + notable ? { kind: 'grew', from, to } : undefined;
  }
}

/** Smaller changes come with a tool, a skill or a sender's rights, and are nobody's fault. */
const ALARMING = { tokens: 15_000, share: 0.3 };

export const alarmingSize = ({ from }: SizeChange): number => Math.max(ALARMING.tokens, ALARMING.share * from.tokens);

/** Whether it is large enough to be a finding, should nothing explain it. */
export function mayAlarm(change: SizeChange): boolean {
  const { kind, from, to } = change;
  return Math.abs(kind === 'stayed' ? to.tokens : to.tokens - from.tokens) >= alarmingSize(change);
}
