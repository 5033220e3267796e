import { type Entry, entryTime } from '../../model/entry.ts';
import { promptTokens } from '../../model/message.ts';
import { sumOf } from '../../model/numbers.ts';
import { contentSize, type Scale } from '../../rules/pruning/size.ts';
import type { Request } from '../../rules/request/request.ts';
import { isBoundary } from '../../rules/request/window.ts';
import { isModelReply, isSuccessfulCall } from '../../rules/turns/calls.ts';
import { tokensPerChar } from './token-rate.ts';

/** What the provider counted for the last call, beside the preview of that same call. */
export interface LastCallCheck {
  tokens: number;
  cacheRead: number;
  time?: number;
  /** Later calls succeeded too, but their usage was not reported. */
  isOutdated: boolean;
  /** In tokens, with system prompt and tools. Undefined when nothing but this call says how large those are. */
  previewed?: number;
  /** What the first call since the last compaction counted beyond its messages: system prompt and tools. */
  unexplained?: number;
  /** `previewed / tokens - 1` */
  error?: number;
  /** The two are further apart than the counting of tokens explains. */
  differs: boolean;
}

const TOLERATED_ERROR = 0.2;
/** OpenClaw's report leaves out the tools' descriptions, so the real fixed part can be this much larger. */
const TOLERATED_OF_ESTIMATE = 0.6;
const TOLERATED_TOKENS = 2000;

/** `requestAt` previews the call whose reply is at that place. `standingChars` is for system prompt and tools. */
export function checkLastCall(
  branch: readonly Entry[],
  requestAt: (index: number) => Request | undefined,
  standingChars: number | undefined,
  scale: Scale,
): LastCallCheck | undefined {
  const isCall = ({ message }: Entry): boolean => message !== undefined && isSuccessfulCall(message);
  const last = branch.findLastIndex(isCall);
  const entry = branch[last];
  if (!entry) return undefined;
  const usage = entry.message?.usage;
  const isOutdated = branch.findLastIndex(({ message }) => isModelReply(message)) > last;
  const counted = { tokens: promptTokens(usage), cacheRead: usage?.cacheRead ?? 0, time: entryTime(entry), isOutdated };
  // A call from before a compaction carried messages that are no longer here.
  const boundary = branch.findLastIndex(isBoundary);
  const first = branch.findIndex((one, at) => at > boundary && isCall(one));
  const request = first >= 0 && (Boolean(standingChars) || first < last) && requestAt(last);
  if (!request) return { ...counted, differs: false };

  const perChar = tokensPerChar(branch, scale);
  const tokensOf = (one: Request | undefined): number =>
    sumOf(one?.messages ?? [], (message) => contentSize(message, scale)) * perChar;
  // An earlier call's count shows the fixed part better than any estimate.
  const estimated = first < last ? 0 : (standingChars ?? 0) * perChar;
  const firstRequest = first < last ? requestAt(first) : request;
  const unexplained = Math.max(0, promptTokens(branch[first]?.message?.usage) - tokensOf(firstRequest));
  const previewed = Math.round((estimated || unexplained) + tokensOf(request));
  const error = previewed / counted.tokens - 1;
  const tolerated = Math.max(TOLERATED_TOKENS, counted.tokens * TOLERATED_ERROR, estimated * TOLERATED_OF_ESTIMATE);
  const differs = Math.abs(previewed - counted.tokens) > tolerated;
  return { ...counted, previewed, unexplained: Math.round(unexplained), error, differs };
}
