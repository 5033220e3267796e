import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../src/model/time.ts';
import {
  ana,
  anaByPhone,
  ben,
  call,
  codesIn,
  enveloped,
  findingsIn,
  linking,
  MARCH,
  reply,
  result,
  START,
  under,
} from '../support/doctor.ts';
import { stateWith, storeFile, transcriptFile, write } from '../support/state.ts';

const MAIN = 'agent:main:main';
const mainWith = (entries, config = {}, row = {}) =>
  stateWith({ ...MARCH, ...config }, { [MAIN]: { updatedAt: START, entries, ...row } });
const at = (ms) => ({ timestamp: START + ms });
const later = (ms) => ['--at', new Date(START + ms).toISOString()];
const said = (content, fields) => ({ role: 'user', content, ...fields });

describe('cross-talk', () => {
  const bensEnvelope = enveloped('+12025550143', 'Ben Okafor', 'the figures');
  const queued = (...texts) =>
    said(
      `[Queued messages while agent was busy]\n\n${texts.map((text, index) => `---\nQueued #${index + 1}\n${text}`).join('\n\n')}`,
    );

  test.each([
    ['a pasted envelope', ana(`look what I got:\n${bensEnvelope}`)],
    ['a user who changed their name', said(enveloped('7000000101', 'Night Owl', 'hi'))],
    ['the operator', said(enveloped('cli', 'cli', 'status?'))],
    ['a heartbeat that borrows an envelope', ben('Read HEARTBEAT.md if it exists (workspace context).')],
    ['a cron prompt', ben('[cron:nightly report] Write the report.')],
    ['another agent', ben('results are in', { provenance: { kind: 'inter_session' } })],
  ])('%s is not a second person', async (_, message) => {
    expect(await codesIn(mainWith([ana('hello'), reply('hi'), message, reply('ok')]))).toEqual([]);
  });

  test.each([
    ['in a turn of their own', [ben('the figures')]],
    ['under the same name', [said(enveloped('7000000999', 'Ana Reyes', 'hi'))]],
    ['inside a collected batch', [queued(enveloped('7000000101', 'Ana Reyes', 'one'), bensEnvelope)]],
    ['in a bracket header', [said('[Telegram Ben (@ben) id:7000000102 2026-02-10 11:00 UTC] hi\n[message_id: 4]')]],
    [
      'in the entry after',
      [said('the figures'), { type: 'custom_message', customType: 'openclaw.runtime-context', content: bensEnvelope }],
    ],
  ])('a second id %s is', async (_, messages) => {
    const findings = await findingsIn(mainWith([ana('hello'), reply('hi'), ...messages, reply('ok')]));
    expect(findings).toMatchObject([{ code: 'cross-talk', severity: 'error', line: 4, entryId: 'e2' }]);
  });

  test('members of a group are not', async () => {
    const entries = [ana('hello'), ben('hi')];
    expect(await codesIn(stateWith(MARCH, { 'agent:main:telegram:group:-100': { entries } }))).toEqual([]);
  });

  test('a reset inside the transcript ends it, unless the reset keeps messages', async () => {
    const around = (reset) => mainWith([ana('hello'), { type: 'reset', ...reset }, ben('hi')]);
    expect(await codesIn(around({}))).toEqual([]);
    expect(await codesIn(around({ firstKeptEntryId: 'e0' }))).toEqual(['cross-talk']);
  });

  test('turns without a sender give "cannot tell", never a clean result', async () => {
    expect(await codesIn(mainWith([said('hello'), reply('hi')]))).toEqual(['cannot-tell']);
  });
});

describe('identity links', () => {
  const members = ['telegram:7000000101', 'whatsapp:+12025550101', 'whatsapp:+12025550143'];

  test('of three members, the one whose name fits no other is named', async () => {
    const entries = [ben('one'), ana('two'), anaByPhone('three')];
    const [finding] = await findingsIn(stateWith(linking({ ana: members }), { 'agent:main:direct:ana': { entries } }));
    expect(finding.snippet).toContain('["telegram:7000000101", "whatsapp:+12025550101"]');
  });

  test.each([
    ['ana reyes', []],
    ['Luis Reyes', ['warning']],
    ['anareyes99', ['info']],
    ['Banana', ['warning']],
  ])('Ana Reyes linked with %s gives %j', async (name, severities) => {
    const entries = [ana('one'), said(enveloped('+12025550101', name, 'two'))];
    const findings = await findingsIn(stateWith(linking({ ana: members }), { 'agent:main:direct:ana': { entries } }));
    expect(findings.map(({ severity }) => severity)).toEqual(severities);
  });

  test('a wrong link is suspect even while its members have separate sessions', async () => {
    const state = stateWith(linking({ ana: members }, 'per-channel-peer'), {
      'agent:main:telegram:direct:ana': { entries: [ana('one')] },
      'agent:main:whatsapp:direct:ana': { entries: [ben('two')] },
    });
    expect(await codesIn(state)).toEqual(['suspect-link', 'suspect-link', 'link-ineffective']);
    expect(await codesIn(state, ['whatsapp:direct:ana'])).toEqual(['suspect-link']);
  });

  test.each([
    [{ a: ['telegram:1'], b: ['TELEGRAM:1 '] }, ['identity-link-conflict']],
    [{ a: ['1'], b: ['telegram:1'] }, ['identity-link-conflict']],
    [{ a: ['discord:1'], b: ['telegram:1'] }, []],
    [{ a: ['telegram:1', '1'] }, []],
  ])('%j conflicts: %j', async (links, codes) => {
    expect(await codesIn(stateWith(linking(links)))).toEqual(codes);
  });
});

test.each([
  ['an open policy', { channels: { telegram: { dmPolicy: 'open' } } }, true],
  ['a wildcard in an account', { channels: { slack: { accounts: { work: { dm: { allowFrom: ['*'] } } } } } }, true],
  [
    'one id on each of two channels',
    { channels: { telegram: { allowFrom: [1] }, signal: { allowFrom: ['+2'] } } },
    true,
  ],
  ['one id spelled twice', { channels: { telegram: { allowFrom: [1, 'tg:1'] } } }, false],
  [
    'linked ids',
    { channels: { telegram: { allowFrom: [1, 2] } }, session: { identityLinks: { a: ['1', '2'] } } },
    false,
  ],
  ['a disabled channel', { channels: { telegram: { enabled: false, dmPolicy: 'open' } } }, false],
  ['an isolating scope', { channels: { telegram: { dmPolicy: 'open' } }, session: { dmScope: 'per-peer' } }, false],
  [
    'ids that bindings send to different agents',
    {
      channels: { telegram: { allowFrom: [1, 2] } },
      bindings: [{ agentId: 'ops', match: { channel: 'telegram', peer: { kind: 'direct', id: '2' } } }],
    },
    false,
  ],
])('shared-dm-scope with %s', async (_, config, isShared) => {
  expect(await codesIn(stateWith({ ...MARCH, ...config }))).toEqual(isShared ? ['shared-dm-scope'] : []);
});

describe('tool calls and parents', () => {
  const mirror = reply('sent', { provider: 'openclaw', model: 'delivery-mirror' });
  const padding = Array.from({ length: 1500 }, () => reply('…'));

  test.each([
    ['results in any order', [call('a', 'b'), result('b'), result('a'), reply('ok')], []],
    ['a call that is still running', [call('a')], []],
    ['a delivery copy before the result', [call('a'), mirror, result('a'), reply('ok')], []],
    ['an aborted reply', [{ ...call('a'), stopReason: 'aborted' }, ana('never mind')], []],
    ['a call on an abandoned branch', [call('a'), under('e0', ana('instead'))], []],
    ['results that hang side by side', [call('a', 'b'), result('a'), under('e1', result('b')), reply('ok')], []],
    ['a rewind to far back', [...padding, under('e3', ana('again'))], []],
    ['a call that was passed over', [call('a', 'b'), result('a'), ana('hello?')], ['unpaired-tool-call']],
    ['a result out of nowhere', [reply('ok'), result('z')], ['unpaired-tool-call']],
    ['a parent that is nowhere', [under('lost', reply('ok'))], ['broken-parent-chain']],
    [
      'a parent that is only a tool call id',
      [call('a'), result('a'), ...padding, under('a', reply('ok'))],
      ['broken-parent-chain'],
    ],
  ])('%s', async (_, entries, codes) => {
    expect(await codesIn(mainWith([ana('go'), ...entries]))).toEqual(codes);
  });
});

describe('resets', () => {
  const idle = { session: { reset: { mode: 'idle', idleMinutes: 60 } } };
  const daily = { session: { reset: { mode: 'daily', atHour: 4 } } };
  const heartbeat = (ms) => [said('Read HEARTBEAT.md if it exists', at(ms)), reply('HEARTBEAT_OK', at(ms))];

  test.each([
    [
      'heartbeats bridge an idle limit',
      idle,
      [...heartbeat(HOUR), ...heartbeat(2 * HOUR), ana('back', at(2.5 * HOUR))],
      true,
    ],
    ['a long answer bridges it', idle, [reply('done', at(2 * HOUR)), ana('thanks', at(2.5 * HOUR))], false],
    ['a turn comes after the daily hour', daily, [ana('morning', at(20 * HOUR))], true],
    ['only heartbeats come after it', daily, heartbeat(20 * HOUR), false],
    ['a reset entry came between', daily, [{ type: 'reset', ...at(20 * HOUR) }, ana('morning', at(20 * HOUR))], false],
    ['no reset is configured', {}, [ana('morning', at(50 * HOUR))], false],
  ])('%s', async (_, config, entries, isOverdue) => {
    expect(await codesIn(mainWith([ana('hi'), ...entries], config))).toEqual(isOverdue ? ['reset-overdue'] : []);
  });
});

test('three compactions are a loop within 15 minutes, and not within 16', async () => {
  const spaced = (minutes) =>
    mainWith([0, 5, minutes].map((minute) => ({ type: 'compaction', summary: 'So far.', ...at(minute * MINUTE) })));
  expect([await codesIn(spaced(15)), await codesIn(spaced(16))]).toEqual([['compaction-loop'], []]);
});

test.each([
  [{ totalTokens: 2001 }, [], true],
  [{ totalTokens: 2000 }, [], false],
  [{ totalTokens: 499 }, [], true],
  [{ totalTokens: 499 }, [{ type: 'compaction' }], false],
  [{ totalTokens: 9000, totalTokensFresh: false }, [], false],
  [{ totalTokens: 1000 }, [reply('', { stopReason: 'error', usage: { input: 1 } })], false],
])('a row with %j against a call of 1,000 tokens and then %j', async (row, after, isWrong) => {
  const codes = await codesIn(mainWith([ana('hi'), reply('hello'), ...after], {}, row));
  expect(codes.includes('token-count-mismatch')).toBe(isWrong);
});

test('a run is stuck only after 30 minutes without a new entry', async () => {
  const state = mainWith([ana('hi'), { ...call('a'), ...at(HOUR) }], {}, { status: 'running' });
  expect(await codesIn(state, later(89 * MINUTE))).toEqual([]);
  expect(await codesIn(state, later(91 * MINUTE))).toEqual(['stuck-run']);
});

test('the lock of a living process is stale only once it is old', async () => {
  const state = mainWith([ana('hi'), reply('hello')]);
  write(`${storeFile(state)}.lock`, { pid: process.pid, createdAt: new Date(START).toISOString() });
  expect(await codesIn(state, later(29 * MINUTE))).toEqual([]);
  expect(await codesIn(state, later(31 * MINUTE))).toEqual(['stale-lock']);
});

test('a session that has had no turn needs no transcript', async () => {
  expect(await codesIn(mainWith(undefined, {}, { totalTokens: 0, systemSent: true }))).toEqual([]);
  expect(await codesIn(mainWith(undefined, {}, { totalTokens: 900 }))).toEqual(['missing-transcript']);
});

test('damage in a part of the store that lists skip is found', async () => {
  const state = mainWith([ana('hi')], {}, { skillsSnapshot: { prompt: 'skills' } });
  write(storeFile(state), fs.readFileSync(storeFile(state), 'utf8').replace('"skills"', '\0\0\0'));
  expect(await codesIn(state)).toEqual(['corrupt-store']);
});

test('a transcript that cannot be read does not hide what is wrong with the next', async () => {
  const state = stateWith(MARCH, { 'agent:main:a': { entries: [] }, [MAIN]: { entries: [ana('hi'), ben('hi')] } });
  const file = transcriptFile(state, 'agent:main:a');
  fs.rmSync(file);
  fs.mkdirSync(file);
  expect((await codesIn(state)).sort()).toEqual(['cross-talk', 'unreadable-file']);
});

describe('config', () => {
  const pruning = { mode: 'cache-ttl', toolFilters: { deny: ['exec'] } };

  test("native pruning settings in OpenClaw's config get a snippet that the release accepts", async () => {
    const { snippet } = (await findingsIn(stateWith({ ...MARCH, session: { pruning } }))).find(
      ({ code }) => code === 'pruning-inactive',
    );
    expect(snippet).toContain('tools: { deny: ["exec"] }');
    expect(Math.max(...snippet.split('\n').map(({ length }) => length))).toBeLessThan(75);
    const mended = stateWith();
    write(`${mended}/openclaw.json`, snippet);
    expect(await codesIn(mended, ['--rules', '2026.3.13'])).toEqual([]);
    expect(await codesIn(stateWith({ session: { pruning } }))).toEqual([]);
  });

  test('pruning is reported for the session whose provider it never runs for', async () => {
    const config = { ...MARCH, agents: { defaults: { contextPruning: { mode: 'cache-ttl' } } } };
    const rows = { [MAIN]: {}, 'agent:main:local': { modelProvider: 'ollama', model: 'qwen3' } };
    expect(await findingsIn(stateWith(config, rows))).toMatchObject([
      { code: 'pruning-inactive', sessionKey: 'agent:main:local' },
    ]);
  });

  test.each([
    [{ session: { dmscope: 'per-peer' } }, 'unknown-config-key', 'Did you mean "dmScope"?'],
    [{ session: { dmScope: 'per_peer' } }, 'invalid-config', 'Did you mean "per-peer"?'],
    [{ session: { dmScope: 'direct' } }, 'invalid-config', 'Write it as session.dmScope: "main"'],
    [{ session: { resetByType: { dm: { mode: 'idle' } } } }, 'legacy-config-value', 'Rename "dm" to "direct".'],
    [{ messages: { queue: { mode: 'queue' } } }, 'legacy-config-value', 'Write "steer".'],
  ])('%j is reported with what to write instead', async (config, code, fix) => {
    expect(await findingsIn(stateWith({ ...MARCH, ...config }))).toMatchObject([
      { code, fix, line: expect.any(Number) },
    ]);
  });

  test('an unknown key is only a warning in a release between the examined ones', async () => {
    const severityIn = async (lastTouchedVersion) =>
      (await findingsIn(stateWith({ meta: { lastTouchedVersion }, session: { novelty: 1 }, plugins: { any: 1 } }))).map(
        ({ severity }) => severity,
      );
    expect([await severityIn('2026.3.13'), await severityIn('2026.5.7')]).toEqual([['error'], ['warning']]);
  });
});
