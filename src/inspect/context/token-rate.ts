import type { Entry } from '../../model/entry.ts';
import { type Message, promptTokens } from '../../model/message.ts';
import { CHARS_PER_TOKEN, contentSize, type Scale } from '../../rules/pruning/size.ts';
import { isSuccessfulCall } from '../../rules/turns/calls.ts';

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
