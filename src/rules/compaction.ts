import type { Entry } from '../model/entry.ts';
import { type Message, promptTokens } from '../model/message.ts';
import { sumOf } from '../model/numbers.ts';
import { contentSize, type Scale, tokensIn, weightOf } from './pruning/size.ts';
import { isSuccessfulCall } from './turns/calls.ts';

/** A summary with less to say than this, in bytes, cannot stand for a context of that many tokens. */
const TINY = { bytes: 120, ofTokens: 60_000 };
const FRAME = /<(read|modified)-files>[\s\S]*?<\/\1-files>|^\s*#.*$|^\s*(?:[-*]|\d+\.)\s*/gm;
const FILLER =
  /^\s*\(?(?:none\b.{0,12}|n\/a|no prior history|no summary.{0,20}|.{0,80}summary unavailable.{0,40}|无|暂无|-+)\)?[.。]?\s*$/gim;

/** What a summary says, without its headings and the words with which a skeleton is filled. */
export const substanceOf = (summary = ''): string => summary.replace(FRAME, '').replace(FILLER, '').trim();

export function saysTooLittle({ summary, tokensBefore = 0 }: Entry): boolean {
  const bytes = Buffer.byteLength(substanceOf(summary));
  return bytes === 0 || (bytes < TINY.bytes && tokensBefore >= TINY.ofTokens);
}

/**
 * The tokens that a compaction put a summary in place of. `tokensBefore` also counts the fixed prompt and the kept
 * messages, and the first call among `following` shows how much those are.
 */
export function summarisedTokens(
  { tokensBefore, tokensAfter, summary = '' }: Entry,
  kept: readonly Message[] | undefined,
  following: readonly Message[],
  scale: Scale,
): number | undefined {
  const tokensOf = (messages: readonly Message[]): number =>
    tokensIn(sumOf(messages, (one) => contentSize(one, scale)));
  const call = following.findIndex(isSuccessfulCall);
  const counted = call < 0 ? undefined : promptTokens(following[call]?.usage) - tokensOf(following.slice(0, call));
  const after = counted ?? (typeof tokensAfter === 'number' ? tokensAfter : undefined);
  const stays = after === undefined ? kept && tokensOf(kept) : after - tokensIn(weightOf(summary, scale));
  return tokensBefore === undefined || stays === undefined || stays >= tokensBefore
    ? undefined
    : tokensBefore - Math.max(0, stays);
}
