import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Call, ModelFailure, type Provider } from '../llm/provider.ts';
import { type Block, textBlock, textOf, type Usage } from '../model/message.ts';
import { sumOf } from '../model/numbers.ts';
import { type Clock, MINUTE } from '../model/time.ts';
import { contentSize, PLAIN, tokensIn } from '../rules/pruning/size.ts';
import { BURST, LIVE, PAST } from './story.ts';

const EXCHANGES = [...PAST.map(([, exchange]) => exchange), ...LIVE, ...BURST];
const CACHE_LIFE = 5 * MINUTE;
const PIECE_MS = 110;
const UNSCRIPTED =
  'This reply is scripted, but all else was real: your message went through the queue, and is in the transcript. ' +
  'For a real model, run `clawscope init`.';

/** What a turn's model does: read, if the script says so and it has not yet, or answer. */
function turnContent({ messages }: Call): Block[] {
  const asked = textOf(messages.findLast(({ role }) => role === 'user')?.content);
  const { reads = [], reply = UNSCRIPTED, error } = EXCHANGES.findLast(({ text }) => asked.includes(text)) ?? {};
  if (error) throw new ModelFailure('provider-error', error, 'This failure is scripted.');
  if (reads.length === 0 || messages.at(-1)?.role === 'toolResult') return [textBlock(reply)];
  return reads.map((path) => ({ type: 'toolCall', id: randomUUID(), name: 'read', arguments: { path } }));
}

/** For a summary or memory notes: the scripted messages that are in the material. */
function digestContent({ messages }: Call): Block[] {
  const material = textOf(messages[0]?.content);
  const told = EXCHANGES.filter(({ text, reply }) => reply && material.includes(text));
  return [textBlock(told.map(({ text }) => `- ${text}`).join('\n') || '- The operator tried the demo.')];
}

/** Answers from the story, and counts tokens as a provider with a prompt cache would. It streams once `isLive`. */
export function scriptedModel(now: Clock, isLive: () => boolean): Provider {
  const caches = new Map<string, { tokens: number; at: number }>();

  function usageOf({ sessionKey, system, messages }: Call, content: Block[]): Usage {
    const tokens = tokensIn(system.length + sumOf(messages, (message) => contentSize(message, PLAIN)));
    const cached = caches.get(sessionKey);
    const cacheRead = cached && now() - cached.at < CACHE_LIFE && cached.tokens <= tokens ? cached.tokens : 0;
    caches.set(sessionKey, { tokens, at: now() });
    return { input: 0, output: tokensIn(JSON.stringify(content).length), cacheRead, cacheWrite: tokens - cacheRead };
  }

  return async (call) => {
    const content = call.purpose === 'turn' ? turnContent(call) : digestContent(call);
    const pieces = isLive() && call.purpose === 'turn' ? textOf(content).match(/[ -~]{1,5}|./gsu) : undefined;
    for (const piece of pieces ?? []) {
      await sleep(PIECE_MS, undefined, { signal: call.signal });
      call.onText(piece);
    }
    return { content, usage: usageOf(call, content) };
  };
}
