import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { cli, cliJson } from '../../support/cli.ts';
import { write } from '../../support/state.ts';
import {
  addTables,
  answers,
  asks,
  fails,
  gatewayState,
  iso,
  keyOf,
  logged,
  NOW,
  second,
  traced,
  warningsIn,
} from '../../support/trouble.ts';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const codesIn = async (state, words) => (await warningsIn(state, words)).map(({ code }) => code);

describe('the log', () => {
  test.each([
    [
      'an error that keeps coming',
      times(3, (n) => logged(3000 + n * 60, 'ERROR', `socket ${n} closed: code 100${n}`)),
      1,
    ],
    [
      'one fault that two parts report',
      times(4, (n) => logged(3000 + n * 60, 'ERROR', `${n % 2 ? 'cron' : 'inbox'} failed: the disk is on fire`)),
      1,
    ],
    ['a warning that keeps coming', times(5, (n) => logged(3000 + n, 'WARN', 'token refresh failed')), 1],
    ['one error', [logged(3000, 'ERROR', 'socket closed')], 0],
    ['one crash', [logged(3000, 'ERROR', 'Uncaught exception: boom')], 1],
    ['what a healthy gateway logs', times(9, (n) => logged(3000 + n, 'WARN', 'SQLite session write failed')), 0],
  ])('%s', async (_, log, count) => {
    expect(await codesIn(await gatewayState({ log }))).toEqual(Array(count).fill('logged-error'));
  });

  test('an error at each start is not one that keeps coming', async () => {
    const boots = times(4, (n) => ({
      started_at_ms: second(n * 800),
      completed_at_ms: n < 3 ? second(n * 800 + 790) : undefined,
    }));
    const log = times(4, (n) => logged(n * 800 + 5, 'ERROR', 'a command conflicts with another'));
    expect(await codesIn(await gatewayState({ log, tables: { gateway_boot_lifecycle: boots } }))).toEqual([]);
  });

  test('advice is given only on an error that is recognised', async () => {
    const fixOf = async (error) =>
      (await warningsIn(await gatewayState({ chats: { 1001: [asks(1001, 'hi', 1), fails(error, 2)] } })))[0].fix;
    expect(await fixOf('401 invalid x-api-key')).toContain("provider's key");
    expect(await fixOf('no active tool authority snapshot')).not.toContain('key');
  });

  test("a session's lines include those that name its chat, and not the polling", async () => {
    const log = [
      logged(1, 'ERROR', 'acme: push to 1001 bounced'),
      logged(2, 'ERROR', 'acme: push to 10012 bounced'),
      logged(3, 'INFO', `⇄ res ✓ chat.history 5ms ${keyOf(1001)}`, { sessionKey: keyOf(1001) }),
    ];
    const { stdout } = await cli(await gatewayState({ chats: { 1001: [] }, log }), ['logs', '--session', keyOf(1001)]);
    expect(stdout.trim().split('\n')).toEqual([expect.stringContaining('push to 1001 bounced')]);
  });
});

test('one error in several sessions is one incident and one finding', async () => {
  const chats = Object.fromEntries(
    [1001, 1002].map((id) => [id, [asks(id, 'hi', 1), fails(`529 overloaded req_${id}`, 2)]]),
  );
  const state = await gatewayState({ chats });
  expect((await traced(state)).incidents).toMatchObject([
    { kind: 'provider', sessionKeys: [keyOf(1001), keyOf(1002)] },
  ]);
  expect(await codesIn(state)).toEqual(['turn-failed']);
});

test.each([
  ['a restart', [[0, 3000], [3020]], 'outage', []],
  ['a kill', [[0], [3020]], 'crash', ['gateway-crashed']],
  ['a crash loop', [[2900], [2930], [2960], [2990]], 'crash', ['gateway-crashed']],
])('%s is one incident', async (_, lives, kind, codes) => {
  const boots = lives.map(([from, to]) => ({ started_at_ms: second(from), completed_at_ms: to && second(to) }));
  const state = await gatewayState({ tables: { gateway_boot_lifecycle: boots } });
  expect([(await traced(state)).incidents.map((one) => one.kind), await codesIn(state)]).toEqual([[kind], codes]);
});

test('a config that the gateway rejected is an error until the file changes, and no start is advised', async () => {
  const state = await gatewayState({});
  const file = `${state}/openclaw.json`;
  const nextHash = createHash('sha256').update(fs.readFileSync(file)).digest('hex');
  const payload_json = {
    ts: iso(second(5)),
    nextHash,
    valid: false,
    issues: ['channels.telegram.dmPolicy: not allowed'],
  };
  await addTables(state, { diagnostic_events: [{ scope: 'config-audit', created_at: 1, payload_json }] });
  const { findings } = await cliJson(state, ['doctor', ...NOW]);
  expect(findings).toContainEqual(
    expect.objectContaining({ code: 'invalid-config', severity: 'error', file, line: expect.any(Number) }),
  );
  expect(findings.find(({ code }) => code === 'gateway-down').fix).not.toContain('gateway start');
  fs.appendFileSync(file, '\n');
  expect(await codesIn(state)).toEqual([]);
});

describe('a job', () => {
  const HOUR = 3600;
  const LATER = ['--at', iso(second(3.5 * HOUR))];
  const ran = (hour, more) => ({
    runAtMs: second(hour * HOUR + 2),
    durationMs: 5000,
    status: 'ok',
    deliveryStatus: 'delivered',
    ...more,
  });

  async function withJob(runs, more, nextHour = 4) {
    const state = await gatewayState({ rows: { 'agent:main:cron:j': {} } });
    const delivery = { mode: 'announce', channel: 'telegram', to: '1001' };
    const job = {
      id: 'j',
      name: 'digest',
      createdAtMs: second(-60),
      schedule: { kind: 'cron', expr: '0 * * * *', tz: 'UTC' },
      delivery,
      state: { nextRunAtMs: second(nextHour * HOUR) },
      ...more,
    };
    write(`${state}/cron/jobs.json`, { jobs: [job] });
    write(`${state}/cron/runs/j.jsonl`, runs.map((run) => `${JSON.stringify(run)}\n`).join(''));
    return state;
  }

  test.each([
    ['runs on time', [0, 1, 2, 3].map((hour) => ran(hour)), {}, 4, 'answered answered answered answered', []],
    ['skips an hour', [0, 1, 3].map((hour) => ran(hour)), {}, 4, 'answered answered dropped answered', ['missed-run']],
    ['is switched off', [ran(0)], { enabled: false }, 4, 'answered', []],
    ['is in a copy that was taken after its first run', [ran(0)], {}, 1, 'answered', []],
    ['got its schedule late', [ran(0), ran(3)], { updatedAtMs: second(2.5 * HOUR) }, 4, 'answered answered', []],
    ['fails', [ran(3, { status: 'error', error: 'boom' })], {}, 4, 'failed', ['turn-failed']],
    [
      'is not delivered',
      [ran(3, { deliveryStatus: 'not-delivered', deliveryError: '403' })],
      {},
      4,
      'undelivered',
      ['undelivered-reply'],
    ],
    ['has nothing to say', [ran(3, { deliveryStatus: 'not-delivered', summary: 'NO_REPLY' })], {}, 4, 'silent', []],
  ])('that %s', async (_, runs, more, nextHour, outcomes, codes) => {
    const state = await withJob(runs, more, nextHour);
    const { messages } = await cliJson(state, ['trace', ...LATER]);
    expect([messages.map(({ outcome }) => outcome).join(' '), await codesIn(state, LATER)]).toEqual([outcomes, codes]);
  });

  test('whose schedule cannot be read is not called punctual', async () => {
    const { unchecked } = await cliJson(await withJob([ran(0)], { schedule: { kind: 'cron', expr: 'often' } }), [
      'trace',
      ...LATER,
    ]);
    expect(unchecked).toMatchObject([{ what: expect.stringContaining('digest') }]);
  });

  test('is described with its schedule, next run, runs and target', async () => {
    const { stdout } = await cli(await withJob([ran(3)]), ['session', 'show', 'cron:j', ...LATER]);
    expect(stdout).toMatch(
      /schedule +digest · 0 \* \* \* \* \(UTC\)\n +next run .*in 30m\n +delivers +to telegram:1001\n +runs .*answered/,
    );
  });
});

describe('what the config declares', () => {
  const turns = (count, prompt, gap) =>
    times(count, (n) => [
      { role: 'user', timestamp: second(3500 - (count - n) * gap), ...prompt },
      answers('HEARTBEAT_OK', 3501 - (count - n) * gap),
    ]).flat();
  const main = (entries, config) =>
    gatewayState({ rows: { 'agent:main:main': { entries, updatedAt: second(3500) } }, config });
  const POLL = { content: '[OpenClaw heartbeat poll]' };

  test.each([
    ['30m', ['heartbeat-off-schedule']],
    ['0m', ['heartbeat-off-schedule']],
    ['2m', []],
  ])('a heartbeat every two minutes, where every is %s', async (every, codes) => {
    expect(await codesIn(await main(turns(15, POLL, 120), { agents: { defaults: { heartbeat: { every } } } }))).toEqual(
      codes,
    );
  });

  test('agents that keep writing to each other', async () => {
    const forwarded = {
      content: 'pass it on',
      provenance: { kind: 'inter_session', sourceSessionKey: 'agent:b:main' },
    };
    expect([
      await codesIn(await main(turns(25, forwarded, 60))),
      await codesIn(await main(turns(5, forwarded, 60))),
    ]).toEqual([['idle-burn'], []]);
  });

  test('a fallback is a warning until the first model answers again', async () => {
    const config = { agents: { defaults: { model: { primary: 'p/first', fallbacks: ['p/m'] } } } };
    const fallen = [asks(1001, 'hi', 500), answers('ho', 502)];
    const recovered = [...fallen, asks(1001, 'hi', 550), answers('ho', 552, { model: 'first' })];
    const [now, after] = await Promise.all(
      [fallen, recovered].map((entries) => gatewayState({ chats: { 1001: entries }, config })),
    );
    expect([await codesIn(now), await codesIn(after)]).toEqual([['model-fallback'], []]);
    expect((await traced(after)).incidents).toMatchObject([
      { cause: expect.stringContaining('p/m answered in place of p/first') },
    ]);
  });
});

describe('no false alarm', () => {
  test('reset-overdue, for a turn that is older than its setting', async () => {
    const entries = [asks(1001, 'a', 0), answers('b', 1), asks(1001, 'c', 3000), answers('d', 3001)];
    const state = await gatewayState({
      chats: { 1001: entries },
      config: { session: { dmScope: 'per-channel-peer', reset: { mode: 'idle', idleMinutes: 5 } } },
    });
    const changed = (time, changedPaths) =>
      write(
        `${state}/logs/config-audit.jsonl`,
        `${JSON.stringify({ ts: iso(second(time)), nextHash: 'h', changedPaths })}\n`,
      );
    changed(3100, ['logging.level']);
    expect(await codesIn(state)).toEqual(['reset-overdue']);
    changed(3100, ['session.reset.idleMinutes']);
    expect(await codesIn(state)).toEqual([]);
  });

  test.each([
    [{ status: 'done' }, ['token-count-mismatch']],
    [{ status: 'killed', abortedLastRun: true }, []],
  ])('token-count-mismatch, for a row with %j', async (row, codes) => {
    const entries = [asks(1001, 'a', 0), answers('b', 1)];
    expect(await codesIn(await gatewayState({ chats: { 1001: { entries, totalTokens: 10, ...row } } }))).toEqual(codes);
  });

  test('link-ineffective, when the old session was only compacted since', async () => {
    const linked = {
      sessionStartedAt: second(100),
      updatedAt: second(200),
      entries: [asks(1001, 'new', 100), answers('b', 101)],
    };
    const config = { session: { dmScope: 'per-peer', identityLinks: { ines: ['telegram:1001'] } } };
    const withOld = (last) =>
      gatewayState({
        config,
        rows: {
          'agent:main:direct:ines': linked,
          'agent:main:direct:1001': {
            updatedAt: second(900),
            entries: [asks(1001, 'old', -500), answers('b', -499), ...last],
          },
        },
      });
    expect(await codesIn(await withOld([asks(1001, 'still here', 800), answers('b', 801)]))).toContain(
      'link-ineffective',
    );
    expect(await codesIn(await withOld([{ type: 'compaction', timestamp: second(900) }]))).not.toContain(
      'link-ineffective',
    );
  });
});

test('a crash loop quotes the error with which the gateway came up again', async () => {
  const boots = [2900, 2930, 2960, 2990].map((at) => ({ started_at_ms: second(at) }));
  const log = [logged(2992, 'ERROR', 'breaker tripped: channels stay off')];
  const { incidents } = await traced(await gatewayState({ log, tables: { gateway_boot_lifecycle: boots } }));
  expect(incidents[0].cause).toContain('Its last start logged: "breaker tripped: channels stay off"');
});
