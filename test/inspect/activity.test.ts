import { expect, test } from 'vitest';
import { readActivity } from '../../src/inspect/queue/activity.ts';
import { MAIN } from '../engine/support.ts';
import { agentDatabase, sqliteState } from '../support/sqlite.ts';
import { open, write } from '../support/state.ts';

const waitingIn = ({ sessions }) => sessions.find(({ key }) => key === MAIN)?.waiting.length;

test("one agent's damaged database is named, and hides no other agent's queue", async () => {
  const state = sqliteState();
  write(agentDatabase(state, 'broken'), 'not a database '.repeat(100));
  const report = await readActivity(await open(state));
  expect([report.observable, report.note, waitingIn(report)]).toEqual([false, expect.stringContaining('broken'), 2]);
});

test('a gateway that does not answer is named, beside what its database shows', async () => {
  const installation = await open(sqliteState());
  expect((await readActivity(installation)).observable).toBe(true);
  const report = await readActivity(installation, { observable: false, note: 'It timed out.', sessions: [] });
  expect([report.observable, report.note, waitingIn(report)]).toEqual([false, 'It timed out.', 2]);
});
