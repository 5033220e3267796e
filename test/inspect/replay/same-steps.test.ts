import fc from 'fast-check';
import { expect, test } from 'vitest';
import { textOf, withText } from '../../../src/model/message.ts';
import { MINUTE } from '../../../src/model/time.ts';
import { profileNamed } from '../../../src/rules/profiles/profile.ts';
import { contentSize, tokensIn } from '../../../src/rules/pruning/size.ts';
import { buildRequest, markerAfter } from '../../../src/rules/request/request.ts';
import { isModelReply } from '../../../src/rules/turns/calls.ts';
import { cliJson } from '../../support/cli.ts';
import { KEY, MODEL, minute, reply, sessionWith, toolRound, user } from '../../support/history.ts';
import { configFor } from '../../support/rules.ts';

/** A heartbeat's own turn is sent a longer prompt than the label that is stored. */
function asSent({ age, sent }) {
  const text = textOf(sent?.content);
  return age === 'prompt' && text.endsWith('heartbeat poll]') ? withText(sent, text + '.'.repeat(300)) : (sent ?? []);
}

/** Plays the story as a gateway does, with a request and a marker for each reply, against a cache of whole texts. */
function played(story, settings, release) {
  const input = { session: { key: KEY, agentId: 'main', row: {} }, profile: profileNamed(release) };
  const [config, branch] = [configFor(settings, release), []];
  const totals = { cacheRead: 0, cacheWrite: 0, rounds: 0 };
  const cache = [];
  for (const [index, item] of story.entries()) {
    const now = item.timestamp;
    const request = isModelReply(item) && buildRequest({ ...input, config, branch, now });
    branch.push({ id: `e${index}`, ...(item.role ? { type: 'message', message: item } : item) });
    if (!request) continue;
    const sent = request.decisions.flatMap(asSent).filter((message) => contentSize(message, input.profile.pruning) > 0);
    const tokens = tokensIn(sent.reduce((sum, message) => sum + contentSize(message, input.profile.pruning), 0));
    const text = sent.map(({ content }) => JSON.stringify(content)).join();
    const hit = cache.findLast((earlier) => now - earlier.usedAt < 5 * MINUTE && text.startsWith(earlier.text));
    cache.push(...(hit ? [{ ...hit, usedAt: now }] : []), { text, tokens, usedAt: now });
    totals.cacheRead += hit?.tokens ?? 0;
    totals.cacheWrite += tokens - (hit?.tokens ?? 0);
    totals.rounds += Number(request.ranRound);
    branch.push(...[markerAfter(request, now, item.stopReason === 'stop') ?? []].flat());
  }
  return totals;
}

const turn = fc.record({
  gap: fc.constantFrom(1, 3, 10),
  sizes: fc.array(fc.integer({ min: 500, max: 7000 }), { minLength: 1, maxLength: 3 }),
  unit: fc.constantFrom('r', 'r', '部'),
  oddity: fc.constantFrom('none', 'none', 'none', 'thinks', 'fails', 'heartbeat'),
});

function storyOf(turns) {
  let at = 0;
  return turns.flatMap(({ gap, sizes, unit, oddity }, index) => {
    at += gap;
    const when = { timestamp: minute(at) };
    const thinking =
      oddity === 'thinks' ? [{ type: 'thinking', thinking: 't'.repeat(900), thinkingSignature: 's' }] : [];
    const rounds = sizes.flatMap((size, round) => {
      const output = unit.repeat(unit === 'r' ? size : size / 4);
      const [call, result] = toolRound(`call${index}x${round}`, 'read', {}, output, when);
      return [{ ...call, content: [...thinking, ...call.content] }, result];
    });
    const failure = [user('Anyone?', when), reply('', { ...when, content: [], stopReason: 'error' })];
    const isHeartbeat = oddity === 'heartbeat';
    const provenance = isHeartbeat ? { kind: 'internal_system', sourceTool: 'heartbeat' } : undefined;
    return [
      ...(oddity === 'fails' ? failure : []),
      user(isHeartbeat ? '[OpenClaw heartbeat poll]' : `Question ${index}`, { ...when, provenance }),
      ...rounds,
      reply(isHeartbeat ? 'HEARTBEAT_OK' : `Answer ${index}`, when),
    ];
  });
}

const configWith = (mode) => ({
  agents: { defaults: { contextPruning: { mode, ttl: '5m' } } },
  models: { providers: { anthropic: { models: [{ id: MODEL.model, contextWindow: 50_000, reasoning: true }] } } },
});

test.each(['native', '2026.3', '2026.7', '2026.8', '2026.9'])(
  'under %s a replay has the rounds, reads and writes of a request built for every call',
  async (release) => {
    let rounds = 0;
    const property = fc.asyncProperty(fc.array(turn, { minLength: 14, maxLength: 16 }), async (turns) => {
      const story = storyOf(turns);
      const state = sessionWith(story, configWith('off'));
      const report = await cliJson(state, ['context', '--replay', '--rules', release]);
      const pruned = report.with.find(({ ttl }) => ttl === '5m');
      expect(report.without).toMatchObject(played(story, configWith('off'), release));
      expect(pruned).toMatchObject(played(story, configWith('cache-ttl'), release));
      rounds += pruned.rounds;
    });
    await fc.assert(property, { seed: 20260316, numRuns: 5, endOnFailure: true });
    expect(rounds).toBeGreaterThan(0);
  },
);
