import { type Entry, entryTime } from '../../model/entry.ts';
import { type Message, promptTokens } from '../../model/message.ts';
import { sumOf } from '../../model/numbers.ts';
import { CHARS_PER_TOKEN, contentSize, type Scale } from '../../rules/pruning/size.ts';
import type { Request } from '../../rules/request/request.ts';
import { isBoundary } from '../../rules/request/window.ts';
import { isModelReply, isSuccessfulCall } from '../../rules/turns/calls.ts';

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

/** No tokenizer is far from these. Past them it was a cut or a round of pruning, or else it has to show as an error. */
const [LEAST_CHARS_PER_TOKEN, MOST_CHARS_PER_TOKEN] = [2.5, 5.5];
const TELLING_GROWTH_CHARS = 2000;

/** Inside a turn a prompt grows by what was stored meanwhile, which shows how this model counts this kind of text. */
export function tokensPerChar(branch: readonly Entry[], scale: Scale): number {
  const rates: number[] = [];
  let [before, chars]: [Message | undefined, number] = [undefined, 0];
  for (const { message } of branch) {
    if (!message) continue;
    if (message.role === 'assistant') {
      if (before && before.model === message.model && chars >= TELLING_GROWTH_CHARS)
        rates.push(chars / (promptTokens(message.usage) - promptTokens(before.usage)));
      [before, chars] = [message.stopReason === 'toolUse' && isSuccessfulCall(message) ? message : undefined, 0];
    }
    if (before) chars += contentSize(message, scale);
  }
  const likely = rates.filter((rate) => rate >= LEAST_CHARS_PER_TOKEN && rate <= MOST_CHARS_PER_TOKEN);
  return 1 / (likely.sort((a, b) => a - b)[likely.length >> 1] ?? CHARS_PER_TOKEN);
}
