import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, cliJson } from '../support/cli.ts';
import { findingsIn, JULY, MARCH, START } from '../support/doctor.ts';
import { fieldCase } from '../support/field-cases.ts';
import { runSql, sqliteState } from '../support/sqlite.ts';
import { copyFixture, sessionsDir, stateWith, storeFile, write } from '../support/state.ts';

const found = async (code, state, words) => (await findingsIn(state, words)).filter((one) => one.code === code);
const shared = (state) => path.join(state, 'state/openclaw.sqlite');

describe('a store that an upgrade left behind', () => {
  test('is why the list is empty', async () => {
    const { code, note } = await cliJson(fieldCase('upgrade-left-old-store').state, ['session', 'list']);
    expect([code, note]).toEqual([0, expect.stringContaining('--session-sqlite import')]);
  });

  test('counts only the rows that the database lacks', async () => {
    const state = sqliteState();
    const [{ sessionId }] = (await cliJson(state, ['session', 'list', '--agent', 'main'])).sessions;
    write(storeFile(state), { a: { sessionId } });
    expect(await found('unmigrated-store', state)).toEqual([]);
    write(storeFile(state), { a: { sessionId }, b: { sessionId: 'never-imported' } });
    expect(await found('unmigrated-store', state)).toMatchObject([{ message: expect.stringContaining('1 session ') }]);
  });

  test('is found where there is no database yet, and its sessions are listed', async () => {
    const state = stateWith({ meta: { lastTouchedVersion: '2026.8.1' } }, { 'agent:main:main': {} });
    const { sessions, problems } = await cliJson(state, ['session', 'list']);
    expect([sessions.length, problems[0].code]).toEqual([1, 'unmigrated-store']);
  });
});

test('the list fails when no store can be read, and not while one can', async () => {
  const state = copyFixture('field-cases/power-cut/state');
  expect((await cli(state, ['session', 'list'])).code).toBe(0);
  expect((await cli(state, ['session', 'list', '--agent', 'main'])).code).toBe(1);
});

describe('the shared database', () => {
  test.each([
    ['attempts = 4', 0],
    ['attempts = 5', 1],
    ["attempts = 0, received_at = received_at + (status = 'completed') * 9000000", 1],
    ["status = 'completed'", 0],
  ])('a lane with %s', async (change, count) => {
    const { state } = fieldCase('poison-message-blocks-room');
    await runSql(shared(state), `UPDATE channel_ingress_events SET ${change}`);
    expect(await found('stuck-inbox', state)).toHaveLength(count);
  });

  test.each([
    ["'$.delivery.status', 'pending'", '2026-09-26T08:10Z', 0],
    ["'$.delivery.status', 'pending'", '2026-09-26T09:00Z', 1],
    ["'$.suppressCompletionDelivery', json('true')", '2026-09-26T09:00Z', 0],
  ])('a sub-agent with %s at %s', async (change, at, count) => {
    const { state } = fieldCase('subagent-result-stranded');
    await runSql(shared(state), `UPDATE subagent_runs SET payload_json = json_set(payload_json, ${change})`);
    expect(await found('subagent-unreported', state, ['--at', at])).toHaveLength(count);
  });

  test('one that cannot be read is not called clean', async () => {
    const { state } = fieldCase('poison-message-blocks-room');
    write(shared(state), 'not a database, whatever its name says');
    const { checked, unchecked } = await cliJson(state, ['doctor']);
    expect(checked.join()).not.toContain('queues');
    expect(unchecked).toContainEqual({
      what: expect.stringContaining('queues'),
      why: expect.stringContaining('.sqlite'),
    });
  });
});

test('an all-clear says what was examined and what was not', async () => {
  const state = stateWith(JULY, { 'agent:main:main': { entries: [{ role: 'user', content: 'hi' }] } });
  const { stdout } = await cli(state, ['doctor']);
  expect(stdout).toMatch(/Examined 1 session, the config/);
  expect(stdout).toContain('Not examined: who shares 1 session');
  expect(stdout).not.toContain('archives');
  const { unchecked } = await cliJson(state, ['doctor']);
  expect(unchecked.at(-1).what).toContain('archives');
});

describe('disk use', () => {
  test('the largest part of a store that is over its budget is named', async () => {
    const [inTable] = await found('store-over-budget', fieldCase('trajectories-fill-the-database').state);
    expect(inTable.message).toContain('the table trajectory_runtime_events');
    const state = stateWith({ ...JULY, session: { maintenance: { maxDiskBytes: '10kb' } } }, { 'agent:main:main': {} });
    write(path.join(sessionsDir(state), 'a.trajectory.jsonl'), 'x'.repeat(4000));
    expect(await found('store-over-budget', state)).toEqual([]);
    write(path.join(sessionsDir(state), 'a.jsonl.reset.2026-01-01T00-00-00.000Z'), 'x'.repeat(7000));
    expect((await found('store-over-budget', state))[0].message).toContain('largest part is archives');
    expect((await cliJson(state, ['status'])).disk).toMatchObject({ archives: 7000, trajectories: 4000, database: 0 });
  });

  test('status names the release, and what a database holds', async () => {
    const state = sqliteState();
    const { openclaw, disk } = await cliJson(state, ['status', '--agent', 'main']);
    expect(openclaw.release).toBe('2026.9.6');
    expect(disk.database).toBe(fs.statSync(path.join(state, 'agents/main/agent/openclaw-agent.sqlite')).size);
    expect(disk.inDatabase.live).toBeGreaterThan(0);
  });
});

test.each([
  ['both end in the name', { 'telegram:direct:ana': 1, 'slack:direct:ana': 1 }, ['info']],
  ['an id was written to after the link began', { 'direct:ana': 1, 'direct:u1': 2 }, ['warning']],
  ['an id is from before the link', { 'direct:ana': 2, 'direct:u1': 1 }, []],
  ['one is a thread', { 'direct:ana': 1, 'direct:ana:thread:7': 2 }, []],
])('link-ineffective where %s', async (_, starts, severities) => {
  const rows = Object.entries(starts).map(([key, day]) => {
    const time = START + day * 86_400_000;
    return [`agent:main:${key}`, { sessionStartedAt: time, updatedAt: time + 1000 }];
  });
  const session = { dmScope: 'per-peer', identityLinks: { Ana: ['telegram:1', 'slack:U1'] } };
  const findings = await found('link-ineffective', stateWith({ ...JULY, session }, Object.fromEntries(rows)));
  expect(findings.map(({ severity }) => severity)).toEqual(severities);
});

test.each([
  [MARCH, 0],
  [{ ...MARCH, tools: { sessions: { visibility: 'all' } } }, 1],
  [{ ...MARCH, tools: { sessions: { visibility: 'all' }, deny: ['group:sessions'] } }, 0],
  [{}, 0],
  [{ tools: { sessions: { visibility: 'agent' } } }, 1],
  [{ tools: { sessions: { visibility: 'tree' } } }, 0],
])('open-session-tools with two people and %j', async (config, count) => {
  const state = stateWith(config, { 'agent:main:direct:1': {}, 'agent:main:direct:2': {} });
  expect(await found('open-session-tools', state)).toHaveLength(count);
});

test('a key that is written twice is found in an included file too, with the line that is lost', async () => {
  const state = stateWith();
  write(path.join(state, 'openclaw.json'), '{ session: { $include: "session.json5" } }');
  const file = write(path.join(state, 'session.json5'), '{\n  dmScope: "per-peer",\n  "dmScope": "main",\n}');
  expect(await found('duplicate-config-key', state)).toMatchObject([{ file, line: 2 }]);
});
