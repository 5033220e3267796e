import { MINUTE } from '../../src/model/time.ts';
import { MODEL, reply, START, toolRound, user } from './history.ts';

const PRICES = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };

export const pricedConfig = (defaults = {}) => ({
  agents: { defaults },
  models: { providers: { anthropic: { models: [{ id: MODEL.model, contextWindow: 200_000, cost: PRICES }] } } },
});

/** Unpruned turns that each call a tool unless `chars` is 0, with the usage and cost that a cache of 5 minutes gives. */
export function pricedTurns({
  count = 30,
  gap = 90,
  chars = 20_000,
  charsPerToken = 4,
  from = START,
  model = MODEL.model,
  priceFactor = 1,
  isCached = true,
  said = 'Look',
  toolOf = (_turn) => 'read',
}) {
  let [prompt, cached] = [5000, 0];
  const charged = (timestamp) => {
    const tokens = { input: 0, output: 10, cacheRead: cached, cacheWrite: prompt - cached };
    const costs = Object.entries(tokens).map(([kind, amount]) => [kind, (amount * PRICES[kind] * priceFactor) / 1e6]);
    [cached, prompt] = [isCached ? prompt : 0, prompt + 2];
    return { timestamp, model, usage: { ...tokens, cost: Object.fromEntries(costs) } };
  };
  return Array.from({ length: count }, (_, turn) => {
    const timestamp = from + turn * gap * MINUTE;
    const size = typeof chars === 'function' ? chars(turn) : chars;
    if (gap >= 5) cached = 0;
    if (size === 0) return [user(said, { timestamp }), reply('Fine', charged(timestamp))];
    const [call, result] = toolRound(`call${timestamp}`, toolOf(turn), {}, 'r'.repeat(size), charged(timestamp));
    prompt += Math.round(size / charsPerToken);
    return [user(said, { timestamp }), call, result, reply('Fine', charged(timestamp))];
  }).flat();
}
