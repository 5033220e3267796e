import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, cliJson } from '../../support/cli.ts';
import {
  ana,
  anaByPhone,
  ben,
  codesIn,
  findingsIn,
  JULY,
  linking,
  MARCH,
  reply,
  START,
  WRONG_LINK,
} from '../../support/doctor.ts';
import { copyFixture, fingerprint, scratch, sessionsDir, stateWith, write } from '../../support/state.ts';

const ANA = 'agent:main:direct:ana';
const BEN_ID = '+12025550143';
const routesOf = (state, name, options) => cliJson(state, ['route', name], options);

describe('exposure', () => {
  const exposureOf = async (entries, config = WRONG_LINK, key = ANA) =>
    (await routesOf(stateWith(config, { [key]: { entries } }), key)).exposedReplies.map(({ entryId, exposure }) => [
      entryId,
      ...exposure.map(({ senderId, messages, summarised }) => [senderId, messages, summarised]),
    ]);
  const bensTurns = [ben('one'), reply('1'), ben('two'), reply('2')];

  test("a reply is marked with the other person's messages that were in its context", async () => {
    expect(await exposureOf([...bensTurns, ana('three'), reply('3')])).toEqual([['e5', [BEN_ID, 2, 0]]]);
  });

  test('what a compaction summarised is counted apart from what it kept', async () => {
    const compaction = { type: 'compaction', summary: 'figures', firstKeptEntryId: 'e2' };
    expect(await exposureOf([...bensTurns, compaction, ana('three'), reply('3')])).toEqual([['e6', [BEN_ID, 1, 1]]]);
  });

  test('nothing from before a reset, or from an abandoned branch, counts', async () => {
    expect(await exposureOf([...bensTurns, { type: 'reset' }, ana('three'), reply('3')])).toEqual([]);
    const rewound = { type: 'message', parentId: 'e1', message: ana('again') };
    expect(await exposureOf([ana('hi'), reply('hi'), ...bensTurns, rewound, reply('3')])).toEqual([]);
  });

  test("a channel's history limit leaves the older messages out", async () => {
    const config = { ...MARCH, channels: { telegram: { dmHistoryLimit: 1 } } };
    const entries = [...bensTurns, ana('three'), reply('3'), ana('four'), reply('4')];
    expect(await exposureOf(entries, config, 'agent:main:telegram:direct:ana')).toEqual([['e5', [BEN_ID, 1, 0]]]);
  });

  test("one person's two ids expose nothing", async () => {
    const config = linking({ ana: ['telegram:7000000101', 'whatsapp:+12025550101'] });
    expect(await exposureOf([ana('one'), reply('1'), anaByPhone('two'), reply('2')], config)).toEqual([]);
  });
});

describe('a release that stores no sender', () => {
  const ALICE = 'agent:main:direct:alice';
  const evidenceIn = async (state) =>
    (await routesOf(state, ALICE)).senders.map(
      ({ channel, peer, inferredFrom }) => `${channel}:${peer} ${inferredFrom}`,
    );
  const remove = (state, pattern) => {
    for (const name of fs.readdirSync(state, { recursive: true }))
      if (pattern.test(name)) fs.rmSync(path.join(state, name));
  };

  test('the log speaks first, then the trajectory, then only the row', async () => {
    const state = copyFixture('states/2026.7.35');
    expect(await evidenceIn(state)).toEqual([
      'whatsapp:+15550100002 the log and the link',
      'telegram:123456789 the log',
    ]);
    expect(await routesOf(state, ALICE)).toMatchObject({ sharing: 'unverified', untracedTurns: 0 });
    remove(state, /\.log$/);
    expect(await evidenceIn(state)).toContain('whatsapp:+15550100002 the trajectory and the link');
    remove(state, /\.trajectory\.jsonl$/);
    expect(await evidenceIn(state)).toEqual(["telegram:123456789 the row's origin"]);
    expect(await routesOf(state, ALICE)).toMatchObject({ sharing: 'cannot-tell', untracedTurns: 3 });
  });

  test('an envelope among bare turns was pasted, even at the very start of a message', async () => {
    const timestamp = Date.UTC(2026, 5, 20);
    const entries = [{ role: 'user', content: 'look at this', timestamp }, ben('the figures', { timestamp })];
    const origin = { provider: 'telegram', chatType: 'direct', from: 'telegram:7000000101' };
    const state = stateWith(JULY, { 'agent:main:main': { origin, entries } });
    expect(await codesIn(state)).not.toContain('cross-talk');
    expect((await routesOf(state, 'main')).senders).toMatchObject([{ peer: '7000000101' }]);
  });

  test('two senders in the log make cross-talk a warning that says it is inferred', async () => {
    const turn = (seconds) => ({ role: 'user', content: 'hi', timestamp: START + seconds * 1000, __openclaw: {} });
    const logged = (seconds, chat) => ({
      message: `message received: channel=telegram chatId=telegram:${chat} sessionKey=agent:main:main`,
      time: new Date(START + seconds * 1000).toISOString(),
    });
    const withLog = (...events) => {
      const rows = { 'agent:main:main': { entries: [turn(0), turn(600)] } };
      const state = stateWith({ ...JULY, logging: { file: 'gateway.log' } }, rows);
      write(path.join(state, 'gateway.log'), events.map((event) => `${JSON.stringify(event)}\n`).join(''));
      return state;
    };
    expect(await findingsIn(withLog(logged(1, 11111), logged(601, 22222)))).toMatchObject([
      { code: 'cross-talk', severity: 'warning', message: expect.stringContaining('(inferred)') },
    ]);
    // The log is shared by all profiles, so an event that matches no turn is no evidence.
    expect(await codesIn(withLog(logged(1, 11111), logged(300, 22222), logged(601, 11111)))).toEqual([]);
  });
});

describe('what if', () => {
  const changesUnder = async (name, ...settings) => {
    const words = ['route', '--all', ...settings.flatMap((setting) => ['--set', setting])];
    return (await cliJson(copyFixture(`states/${name}`), words)).changes;
  };

  test('taking a member out of a link splits that session and no other', async () => {
    expect(await changesUnder('2026.3.13', 'session.identityLinks.alice=["telegram:123456789"]')).toMatchObject([
      {
        kind: 'split',
        from: ['agent:main:direct:alice'],
        to: ['agent:main:direct:+15550100002', 'agent:main:direct:alice'],
      },
    ]);
  });

  test('dmScope main would merge every direct chat, and per-peer would part five people', async () => {
    const [merge, ...others] = await changesUnder('2026.3.13', 'session.dmScope=main');
    expect([merge.kind, merge.from.length, merge.to, others]).toEqual(['merge', 7, ['agent:main:main'], []]);
    const [split] = await changesUnder('2026.3.13-dmscope-main', 'session.dmScope=per-peer');
    expect([split.kind, split.to.length]).toEqual(['split', 5]);
  });

  test('a value that the release rejects is refused, not treated as the default', async () => {
    const { code, stderr } = await cli(copyFixture('states/2026.3.13'), [
      'route',
      '--all',
      '--set',
      'session.dmScope=per-per',
    ]);
    expect([code, stderr]).toEqual([2, expect.stringContaining('Did you mean "per-peer"?')]);
  });

  test('every known sender is listed with the line that routes them', async () => {
    const { routes, changes } = await cliJson(copyFixture('states/2026.3.13'), ['route', '--all']);
    expect([routes.length, changes]).toEqual([9, []]);
    expect(routes.find(({ name }) => name === 'Bob Li')).toMatchObject({
      sessionKey: 'agent:main:direct:alice',
      setting: 'session.identityLinks.alice',
      evidence: 'recorded',
      line: 122,
    });
  });
});

describe('acknowledging a link', () => {
  const rows = { [ANA]: { entries: [ana('one'), ben('two')] } };

  test("it stays quiet until its members change, and OpenClaw's directory is not touched", async () => {
    const [state, options] = [stateWith(WRONG_LINK, rows), { env: { HOME: scratch() } }];
    const before = fingerprint(state);
    expect((await cli(state, ['route', '--acknowledge', 'Ana'], options)).code).toBe(0);
    expect(fingerprint(state)).toEqual(before);
    expect(await codesIn(state, [], options)).toEqual([]);

    const members = WRONG_LINK.session.identityLinks.ana;
    write(path.join(state, 'openclaw.json'), linking({ ana: members.toReversed() }));
    expect(await codesIn(state, [], options)).toEqual([]);
    write(path.join(state, 'openclaw.json'), linking({ ana: [...members, 'slack:U0NEWCOMER'] }));
    expect(await codesIn(state, [], options)).toEqual(['suspect-link']);
  });

  test('it can be taken back, and needs a real link and leave to write', async () => {
    const state = stateWith({ session: WRONG_LINK.session }, rows);
    await cli(state, ['route', '--acknowledge', 'ana']);
    expect(await codesIn(state)).toEqual([]);
    await cli(state, ['route', '--unacknowledge', 'ana']);
    expect((await cli(state, ['route', '--acknowledge', 'anna'])).code).toBe(4);
    expect((await cli(state, ['route', '--acknowledge', 'ana', '--read-only'])).code).toBe(3);
    expect(await codesIn(state)).toEqual(['suspect-link']);
  });
});

test('escapes and secrets in names and messages stay out of the terminal', async () => {
  const secret = `sk-ant-${'a'.repeat(40)}`;
  const state = stateWith(MARCH, {
    'agent:main:main': { entries: [ana(`key ${secret}`), ben('\u001b]52;c;x\u0007')] },
  });
  const file = path.join(sessionsDir(state), 'session-0.jsonl');
  write(file, fs.readFileSync(file, 'utf8').replaceAll('Okafor', '\\\\u001b[2J'));
  for (const words of [['route', 'main'], ['route', '--all'], ['doctor']]) {
    const { stdout } = await cli(state, words);
    expect(stdout).toContain('Ben ␛[2J');
    expect(stdout.includes('\u001b') || stdout.includes('sk-ant-a')).toBe(false);
  }
});
