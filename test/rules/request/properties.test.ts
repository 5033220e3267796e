import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffOf } from '../../../src/inspect/context/diff.ts';
import { textOf } from '../../../src/model/message.ts';
import { profileNamed } from '../../../src/rules/profiles/profile.ts';
import { CACHE_MARKER } from '../../../src/rules/pruning/markers.ts';
import { buildRequest } from '../../../src/rules/request/request.ts';
import { KEY, MODEL, minute, reply, START, toolRound, user } from '../../support/history.ts';
import { configFor } from '../../support/rules.ts';

const SEEDED = { seed: 20260316, numRuns: 150 };
const RELEASES = ['native', '2026.3', '2026.7', '2026.9'];

const words = fc
  .tuple(fc.constantFrom('log line\n', '部署失败', '🙂', 'x'), fc.integer({ min: 1, max: 3000 }))
  .map(([unit, times]) => unit.repeat(times));

/** Each is a function of a unique id. Crashes leave calls without results, and results without calls. */
const piece = fc
  .tuple(words, fc.constantFrom('read', 'exec', 'web_fetch'), fc.nat(9))
  .map(([text, tool, kind]) => (id) => {
    const [call, result] = toolRound(id, tool, { path: id }, text);
    const failed = { ...call, stopReason: 'aborted' };
    return (
      [[user(text)], [reply(text)], [call], [result], [failed, result], [call, user(text), result]][kind] ?? [
        call,
        result,
      ]
    );
  });

const scenario = fc.record({
  release: fc.constantFrom(...RELEASES),
  messages: fc.array(piece, { minLength: 8, maxLength: 30 }).map((all) => all.flatMap((make, at) => make(`call${at}`))),
  window: fc.integer({ min: 8000, max: 60_000 }),
  policy: fc.record({
    keepLastAssistants: fc.nat(4),
    minPrunableToolChars: fc.constantFrom(0, 50_000),
    tools: fc.constantFrom({}, { deny: ['web_*'] }, { allow: ['read'] }),
  }),
});

function requestOf({ release, messages, window, policy }, mode = 'cache-ttl') {
  const entries = [user('Hello'), ...messages, reply('Done')].map((message, at) => ({
    type: 'message',
    id: `e${at}`,
    message: { ...message, timestamp: START + at },
  }));
  const data = { timestamp: START, provider: MODEL.provider, modelId: MODEL.model };
  return buildRequest({
    session: { key: KEY, agentId: 'main', row: {} },
    branch: [...entries, { type: 'custom', customType: CACHE_MARKER, data }],
    config: configFor({ agents: { defaults: { contextPruning: { mode, ...policy } } } }, release),
    profile: profileNamed(release),
    now: minute(10),
    incoming: user('Next', { timestamp: minute(10) }),
    whatIf: { window },
  });
}

const prunedIn = ({ decisions }) => decisions.filter(({ changes }) => changes.some(({ step }) => step === 'pruning'));

/** Also checks that the histories tried do get pruned, so that no property holds for want of a case. */
function forAnyHistory(check) {
  let pruned = 0;
  const property = fc.property(scenario, (one) => {
    const request = requestOf(one);
    if (prunedIn(request).length > 0) pruned++;
    check(request, one);
  });
  fc.assert(property, SEEDED);
  expect(pruned).toBeGreaterThan(SEEDED.numRuns / 5);
}

test('pruning never touches what a user or the assistant said', () => {
  const talk = ({ messages }) => messages.filter(({ role }) => role !== 'toolResult');
  forAnyHistory((request, one) => expect(talk(request)).toEqual(talk(requestOf(one, 'off'))));
});

test('every call is answered in the next message, and every result answers a call', () => {
  const idsIn = (message, field) => (message?.content ?? []).flatMap((block) => block[field] ?? []);
  forAnyHistory((request) => {
    const wire = request.anthropic();
    const calls = wire.map((message) => idsIn(message, 'id'));
    expect([...wire.map((message) => idsIn(message, 'tool_use_id')), []]).toEqual([[], ...calls]);
  });
});

test('pruning spares the protected tail and the tools that are filtered out', () => {
  forAnyHistory((request, { policy: { tools } }) => {
    for (const { isProtected, stored, sent } of prunedIn(request)) {
      const { toolName } = stored ?? sent;
      expect(isProtected).toBe(false);
      if (tools.deny) expect(toolName).not.toBe('web_fetch');
      if (tools.allow) expect(toolName).toBe('read');
    }
  });
});

test('a message that is not sent as stored names the step that changed it', () => {
  forAnyHistory(({ decisions }) => {
    expect(decisions.filter(({ stored, sent, changes }) => stored !== sent && changes.length === 0)).toEqual([]);
  });
});

test('the diff of a result adds up to both what is stored and what is sent', () => {
  forAnyHistory(({ decisions }) => {
    for (const { stored, sent } of decisions.filter((one) => one.stored?.role === 'toolResult')) {
      const without = (left) =>
        diffOf(stored, sent).reduce((all, { kind, text }) => (kind === left ? all : all + text), '');
      expect([without('added'), without('cut')]).toEqual([textOf(stored.content), textOf(sent?.content)]);
    }
  });
});
