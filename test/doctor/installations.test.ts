import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { HOUR } from '../../src/model/time.ts';
import { cli, cliJson } from '../support/cli.ts';
import {
  ana,
  ben,
  call,
  codesIn,
  enveloped,
  findingsIn,
  JULY,
  linking,
  MARCH,
  reply,
  result,
  START,
  under,
} from '../support/doctor.ts';
import { sessionsDir, stateWith, storeFile, transcriptFile, transcriptText, write } from '../support/state.ts';

const MAIN = 'agent:main:main';
const UUID = '34038890-dff2-4b43-aba4-7b5c840daf11';
const OTHER_UUID = '611d381d-d8c0-4753-b47b-33df8cdcd52a';
const mainWith = (entries, config = {}, row = {}) =>
  stateWith({ ...MARCH, ...config }, { [MAIN]: { updatedAt: START, entries, ...row } });
const release = (lastTouchedVersion) => ({ meta: { lastTouchedVersion } });
const at = (ms) => ({ timestamp: START + ms });
const said = (content, fields) => ({ role: 'user', content, ...fields });
const rewrite = (file, change) => write(file, change(fs.readFileSync(file, 'utf8')));

describe('who wrote', () => {
  const bensEnvelope = enveloped('+12025550143', 'Ben Okafor', 'the figures');

  test.each([
    ['Google Chat Ben id:users/42', 'googlechat:users/42'],
    ['Signal Ben +12025550143', 'signal:+12025550143'],
    ['WhatsApp Ben (+12025550143) +2m', 'whatsapp:+12025550143'],
    ['iMessage ben@example.com', 'imessage:ben@example.com'],
    ['Matrix @ben:example.org', 'matrix:@ben:example.org'],
  ])('the header [%s …] names a second person', async (from, address) => {
    const [finding] = await findingsIn(mainWith([ana('hello'), said(`[${from} 2026-02-10 11:00 UTC] hi`)]));
    expect(finding).toMatchObject({ code: 'cross-talk', message: expect.stringContaining(address) });
  });

  test.each([
    ['web chat', `[Mon 2026-03-16 09:00 UTC] is this right?\n${bensEnvelope}`],
    ['a cron prompt', `[cron:digest daily] Summarise:\n${bensEnvelope}`],
    ['a client with a name of its own', enveloped('dashboard-7', 'Dashboard', 'hi').replace(/ *"sender_id.*\n/, '')],
  ])('an envelope in %s is not one', async (_, text) => {
    expect(await codesIn(mainWith([ana('hello'), reply('hi'), said(text)]))).not.toContain('cross-talk');
  });

  test("a batch keeps its own envelopes where the next entry holds only the last sender's", async () => {
    const items = [enveloped('7000000101', 'Ana Reyes', 'one'), bensEnvelope];
    const batch = [
      '[Queued messages while agent was busy]',
      ...items.map((text, index) => `---\nQueued #${index + 1}\n${text}`),
    ];
    const context = { type: 'custom_message', customType: 'openclaw.runtime-context', content: bensEnvelope };
    const entries = [said(batch.join('\n\n'), { timestamp: Date.UTC(2026, 4, 12) }), context];
    expect(await codesIn(mainWith(entries, release('2026.5.7')))).toEqual(['cross-talk']);
  });

  test('names without ids give "cannot tell"', async () => {
    const slack = (name) => said(`System: [2026-03-16 09:00:00 UTC] Slack DM from ${name}: hi\n\nhi`);
    expect(await codesIn(mainWith([slack('Ana'), slack('Ben')]))).toEqual(['cannot-tell']);
  });

  test('the finding names the config line, and senders in any script', async () => {
    const state = mainWith([said(enveloped('555000111', '小红 王', '你好')), ben('hi')], {
      session: { dmScope: 'main' },
    });
    expect((await findingsIn(state))[0].message).toMatch(/^小红 王 \(telegram:555000111\).*\(openclaw\.json:6\)\.$/);
  });

  test('a name that is recorded beside the text keeps its script too', async () => {
    const from = (senderId, senderName) => said('hi', { __openclaw: { senderId, senderName } });
    expect((await findingsIn(mainWith([from('1', 'Zoë'), from('2', 'Ben')], JULY)))[0].message).toMatch(/^Zoë/);
  });

  test('names that differ only in accents are a note', async () => {
    const entries = [said(enveloped('7000000101', 'José', 'one')), said(enveloped('+12025550101', 'Jose', 'two'))];
    const state = stateWith(linking({ j: ['7000000101', '+12025550101'] }), { 'agent:main:direct:j': { entries } });
    expect(await findingsIn(state)).toMatchObject([{ code: 'suspect-link', severity: 'info' }]);
  });
});

test.each([
  ['one number punctuated in two ways', { whatsapp: { allowFrom: ['+1 (202) 555-0101', '12025550101'] } }, []],
  [
    'an account that closes an open channel',
    { slack: { dmPolicy: 'open', accounts: { a: { dm: { policy: 'disabled' } } } } },
    [],
  ],
  [
    "the channel's own bot beside an account",
    { discord: { token: 't', allowFrom: [1, 2], accounts: { a: { allowFrom: [1] } } } },
    ['warning'],
  ],
  ['an extra Telegram account', { telegram: { accounts: { shop: { dmPolicy: 'open' } } } }, ['info']],
])('shared-dm-scope with %s', async (_, channels, severities) => {
  expect((await findingsIn(stateWith({ ...MARCH, channels }))).map(({ severity }) => severity)).toEqual(severities);
});

test.each([
  ['a leaf that rewinds past a call', [call('a'), { type: 'leaf', targetId: 'e0' }, ana('instead')], []],
  ['a reset after a call', [call('a'), { type: 'reset' }, ana('anew')], []],
  ['the header as a parent', [under('header', ana('again'))], []],
  ['ids past ASCII', [{ ...under('e0', call('é')), id: 'ü' }, result('é'), ana('ñ')], []],
  [
    'a call id that is used again',
    [call('call_0'), ana('hello?'), call('call_0'), result('call_0')],
    ['unpaired-tool-call'],
  ],
])('%s', async (_, entries, codes) => {
  expect(await codesIn(mainWith([ana('go'), ...entries], JULY))).toEqual(codes);
});

describe('resets', () => {
  const idle = { ...JULY, session: { dmScope: 'per-peer', reset: { mode: 'idle', idleMinutes: 60 } } };

  test('a heartbeat with a prompt of its own is known by its answer', async () => {
    const beat = [said('Check the ovens.', at(5 * HOUR)), reply('HEARTBEAT_OK', at(5 * HOUR))];
    expect(await codesIn(mainWith([ana('hi'), reply('hello'), ...beat], idle))).toEqual([]);
  });

  test('a reply to a prompt that was not stored does not postpone one', async () => {
    const entries = [ana('hi'), reply('hello'), reply('The report is in.', at(5 * HOUR)), ana('back', at(5.5 * HOUR))];
    expect(await codesIn(mainWith(entries, idle))).toEqual(['reset-overdue']);
  });
});

describe('rows', () => {
  test('a finding about a row names the line on which it starts', async () => {
    const rows = { [MAIN]: { label: 'x'.repeat(300_000) }, 'agent:main:slack:direct:é': { lastChannel: 'telegram' } };
    expect(await findingsIn(stateWith(MARCH, rows))).toMatchObject([{ code: 'route-mismatch', line: 6 }]);
  });

  test.each([
    [`C:\\state\\2026-03-16T09-00-00-000Z_${UUID}.jsonl`, false],
    [`${UUID}-topic-7.jsonl`, false],
    ['front-desk.jsonl', false],
    [`${OTHER_UUID}.jsonl`, true],
  ])('a sessionFile of %s', async (sessionFile, isAnothers) => {
    const codes = await codesIn(mainWith(undefined, {}, { sessionId: UUID, sessionFile }));
    expect(codes.includes('session-file-mismatch')).toBe(isAnothers);
  });

  test("a cron job shares its id with its own runs, and with no other job's", async () => {
    const sharedWith = (key) =>
      stateWith(MARCH, { 'agent:main:cron:a': { sessionId: 's' }, [key]: { sessionId: 's' } });
    expect(await codesIn(sharedWith('agent:main:cron:a:run:17'))).toEqual([]);
    expect(await codesIn(sharedWith('agent:main:cron:b:run:s'))).toContain('duplicate-session-id');
  });

  test('a turn on a provider that reports no usage still needs its transcript', async () => {
    expect(await codesIn(mainWith(undefined, {}, { systemSent: true, model: 'qwen3' }))).toEqual([
      'missing-transcript',
    ]);
  });

  test('a stuck run does not hide a wrong token count, and lastActivityAt counts as a sign of life', async () => {
    const running = (row) => mainWith([ana('hi'), reply('hello')], {}, { status: 'running', ...row });
    const later = ['--at', new Date(START + HOUR).toISOString()];
    expect(await codesIn(running({ totalTokens: 9000 }), later)).toEqual(['stuck-run', 'token-count-mismatch']);
    expect(await codesIn(running({ lastActivityAt: START + HOUR }), later)).toEqual([]);
  });
});

describe('files', () => {
  test('a BOM, CRLF, blank lines and no last newline change nothing', async () => {
    const state = mainWith([ana('hello'), reply('你好'), ben('hi')]);
    const resave = (text) => `\ufeff${text.trimEnd().replaceAll('\n', '\r\n \r\n')}`;
    for (const file of [transcriptFile(state, MAIN), storeFile(state)]) rewrite(file, resave);
    expect(await findingsIn(state)).toMatchObject([{ code: 'cross-talk', line: 7 }]);
  });

  test('a line of JSON that is no entry is not called corrupt', async () => {
    const state = mainWith([ana('hi')]);
    fs.appendFileSync(transcriptFile(state, MAIN), '{"note":"imported"}\n');
    expect(await findingsIn(state)).toMatchObject([{ code: 'unread-line', line: 3 }]);
  });

  test('sidecars of any name are not orphans', async () => {
    const state = mainWith([ana('hi')]);
    for (const name of [`._${UUID}.jsonl`, `${UUID}.acp-stream.jsonl`])
      write(path.join(sessionsDir(state), name), '\0');
    expect(await codesIn(state)).toEqual([]);
  });

  test('when a store is lost, its transcripts are still checked for damage', async () => {
    const state = mainWith([ana('hi')]);
    fs.appendFileSync(transcriptFile(state, MAIN), '\0\0\0\n');
    write(storeFile(state), '');
    expect(await findingsIn(state)).toMatchObject([
      { code: 'corrupt-store' },
      { code: 'corrupt-line', severity: 'info' },
    ]);
  });

  test('a lock that cannot be read hides nothing', async () => {
    const state = mainWith([ana('hi'), ben('hi')]);
    fs.mkdirSync(`${transcriptFile(state, MAIN)}.lock`);
    expect((await codesIn(state)).sort()).toEqual(['cross-talk', 'unreadable-file']);
    expect((await cli(state, ['session', 'show', 'main'])).code).toBe(0);
  });

  test('stores of several agents in one directory own their transcripts', async () => {
    const state = stateWith({ ...MARCH, session: { store: 'shared/{agentId}.json' } });
    for (const agent of ['main', 'ops']) {
      write(path.join(state, `shared/${agent}.json`), { [`agent:${agent}:main`]: { sessionId: agent } });
      write(
        path.join(state, `shared/${agent}.jsonl`),
        transcriptText([ana('hi'), ...(agent === 'ops' ? [ben('hi')] : [])]),
      );
    }
    expect(await findingsIn(state)).toMatchObject([{ code: 'cross-talk', sessionKey: 'agent:ops:main' }]);
    expect(await codesIn(state, ['--agent', 'main'])).toEqual([]);
  });

  test('a store that session.store leads away from is pointed out, with a way to examine it', async () => {
    const state = mainWith([ana('hi'), ben('hi')], { session: { store: 'elsewhere/{agentId}/sessions.json' } });
    expect(await codesIn(state)).toEqual(['unused-store']);
    expect(await codesIn(state, ['--set', 'session.store=null'])).toEqual(['cross-talk']);
  });
});

describe('releases between the examined ones', () => {
  const compacting = (compaction) => ({ agents: { defaults: { compaction } } });

  test('a key of the next examined release counts as set, unless the release is known to lack it', async () => {
    const limited = (name) =>
      mainWith([ana('hi')], { ...release(name), ...compacting({ maxActiveTranscriptBytes: 100 }) });
    expect(await codesIn(limited('2026.4.20'))).toEqual(['oversized-transcript']);
    expect(await codesIn(limited('2026.3.13'))).toEqual(['unknown-config-key']);
  });

  test('a strange compaction key is left alone', async () => {
    expect(await codesIn(stateWith({ ...release('2026.5.7'), ...compacting({ novelty: 1 }) }))).toEqual([]);
  });
});

test('pruning that is set on one agent is not read there', async () => {
  const agents = { list: [{ id: 'main', contextPruning: { mode: 'cache-ttl' } }] };
  expect(await codesIn(stateWith({ ...MARCH, agents }))).toEqual(['pruning-inactive']);
});

test('a heartbeat that was answered does not hide a message that was not', async () => {
  const entries = [ana('anyone there?'), said('Read HEARTBEAT.md if it exists'), reply('NO_REPLY')];
  const description = await cliJson(mainWith(entries), ['session', 'show', 'main']);
  expect([description.unanswered?.text, description.silentReply]).toEqual(['anyone there?', undefined]);
});
