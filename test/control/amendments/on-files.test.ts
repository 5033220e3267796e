import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { promptTokens } from '../../../src/model/message.ts';
import { tool } from '../../engine/script.ts';
import { MAIN, target } from '../../engine/support.ts';
import { cliJson } from '../../support/cli.ts';
import { contentsOf, controlOn, controlWithServer, filesLost } from '../../support/control.ts';
import { fingerprint, stateWith, storeFile } from '../../support/state.ts';

const COMPACTING = { agents: { defaults: { compaction: { keepRecentTokens: 1 } } } };
const OWNERS = [
  ['native', {}],
  ['2026.3', { meta: { lastTouchedVersion: '2026.3.13' } }],
  ['2026.7', { meta: { lastTouchedVersion: '2026.7.35' } }],
];
const ofRole = async (control, role) =>
  (await control.history()).filter(({ entry }) => entry.message?.role === role).map(({ entry }) => entry);

describe.each(OWNERS)('%s', (_, config) => {
  test('a rewind ends at the entry, and keeps the rest on disk', async () => {
    const control = await controlWithServer(config);
    await control.send('one', 'two', 'the third');
    const [[reply], before] = [await ofRole(control, 'assistant'), contentsOf(control.state)];
    await control.act('rewind', { to: reply.id });
    expect(await control.asked()).toEqual(['one']);
    expect(filesLost(before, control.state)).toEqual([]);
    expect(control.archives()).toEqual([]);
    expect(control.entries().at(-1)).toMatchObject({ customType: 'clawscope.rewind', parentId: reply.id });
    expect((await cliJson(control.state, ['search', 'the third'])).matches).toMatchObject([{ sessionKey: MAIN }]);
    await control.send('four');
    expect(control.lastRequest()).not.toContain('the third');
  });

  test('each undo goes one step further back, and says what was said since', async () => {
    const control = await controlWithServer({ ...config, ...COMPACTING });
    await control.send('one', 'two', '/compact', 'three', '/reset', 'four', 'five');
    await control.act('rewind', { to: (await ofRole(control, 'assistant'))[0].id });
    await control.send('six');
    const steps = [
      [/rewind.*"six"/, ['four', 'five'], 0],
      [/reset.*"four", "five"/, ['one', 'two', 'three'], 1],
      [/compaction.*"three"/, ['one', 'two'], 0],
    ];
    for (const [question, asked, compactionCount] of steps) {
      const proposal = await control.propose({ action: 'undo', target: target() });
      expect(proposal.effects.join(' ')).toMatch(question);
      await control.controller.perform(proposal);
      expect([await control.asked(), control.row().compactionCount]).toEqual([asked, compactionCount]);
    }
    await expect(control.act('undo')).rejects.toMatchObject({ code: 'nothing-to-undo' });
    expect((await cliJson(control.state, ['search', 'six'])).matches).not.toEqual([]);
    expect((await cliJson(control.state, ['doctor'])).findings.filter(({ severity }) => severity !== 'info')).toEqual(
      [],
    );
  });
});

test('a rewind to a tool call keeps its result, and the row has the size at that call', async () => {
  const control = await controlOn(stateWith());
  await control.send(tool('memory_write', { text: 'a note' }));
  const [call] = await ofRole(control, 'assistant');
  await control.act('rewind', { to: call.id });
  expect(control.row().totalTokens).toBe(promptTokens(call.message.usage));
  const roles = (await control.history()).flatMap(({ entry }) => entry.message?.role ?? []);
  expect(roles).toEqual(['user', 'assistant', 'toolResult']);
});

test('a store that is rebuilt after a rewind has the overrides of now, not of then', async () => {
  const control = await controlOn(stateWith());
  await control.send('/queue steer', 'one', 'two', '/queue interrupt');
  const { sessionId } = await control.act('rewind', { to: (await ofRole(control, 'assistant'))[0].id });
  fs.rmSync(storeFile(control.state));
  await (await controlOn(control.state)).controller.recover();
  expect(control.row()).toMatchObject({ sessionId, queueMode: 'interrupt' });
});

test('a session that changed between question and answer is refused', async () => {
  const control = await controlOn(stateWith());
  await control.send('one', '/reset', 'two');
  const proposal = await control.propose({ action: 'undo', target: target() });
  await control.send('three');
  await expect(control.controller.perform(proposal)).rejects.toMatchObject({ code: 'session-changed' });
  expect(await control.asked()).toEqual(['two', 'three']);
});

test.each([
  [['rewind', 'main', '--to', 'nowhere', '--yes'], 4],
  [['rewind', 'main', '--to', 'last-good'], 0],
  [['undo', 'main'], 3],
  [['undo', 'main', '--yes', '--read-only'], 3],
])('session %j exits %i, and leaves the history alone', async (words, code) => {
  const control = await controlOn(stateWith());
  await control.send('one', '/reset', 'two');
  const before = fingerprint(`${control.state}/agents`);
  expect((await cliJson(control.state, ['session', ...words])).code).toBe(code);
  expect(fingerprint(`${control.state}/agents`)).toEqual(before);
});
