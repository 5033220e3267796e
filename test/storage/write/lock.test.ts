import fs from 'node:fs';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readLock } from '../../../src/storage/locks.ts';
import { ownPidSpace, processState } from '../../../src/storage/processes.ts';
import { writeAtomically } from '../../../src/storage/write/files.ts';
import { tryLock, withLock } from '../../../src/storage/write/lock.ts';
import { updateRow } from '../../../src/storage/write/store.ts';
import { readJson, scratch, write } from '../../support/state.ts';

const NO_SUCH_PID = 2 ** 22 + 1;

function steadyClock() {
  const clock = { now: performance.now() };
  const spy = vi.spyOn(performance, 'now').mockImplementation(() => clock.now);
  onTestFinished(() => spy.mockRestore());
  return clock;
}

function lockedBy(owner) {
  const file = path.join(scratch(), 'file');
  write(`${file}.lock`, { createdAt: new Date().toISOString(), ...owner });
  const beat = (offsetMs = 0) => fs.utimesSync(`${file}.lock`, new Date(), new Date(Date.now() + offsetMs));
  return { file, beat };
}

test.each([
  ['in a container, under a pid that is free here', { pid: NO_SUCH_PID, pidSpace: 'elsewhere' }],
  ['in a container, under the pid of this process', { pid: process.pid, starttime: 1, pidSpace: 'elsewhere' }],
  ['where the system tells no start times', { pid: process.ppid, pidSpace: ownPidSpace() }],
])('an owner %s keeps its lock while it beats, whatever its clock says, and no longer', (_, owner) => {
  const [clock, { file, beat }] = [steadyClock(), lockedBy(owner)];
  for (let second = 0; second < 60; second++, clock.now += 1000) {
    beat(second - (second < 30 ? 3_600_000 : 0));
    expect(tryLock(file)).toBeUndefined();
  }
  clock.now += 10_000;
  const release = tryLock(file);
  expect(readLock(`${file}.lock`)).toMatchObject({ pid: process.pid, ownerAlive: true });
  release();
});

test.runIf(process.platform === 'linux')(
  'here, a reused pid owns nothing, and a silent owner loses only a lease',
  () => {
    const [clock, owner] = [steadyClock(), { pid: process.ppid, pidSpace: ownPidSpace() }];
    tryLock(lockedBy({ ...owner, starttime: 1 }).file)();
    const { file } = lockedBy({ ...owner, starttime: processState(process.ppid).startTime });
    expect(tryLock(file, 'once-silent')).toBeUndefined();
    clock.now += 11_000;
    expect(tryLock(file)).toBeUndefined();
    tryLock(file, 'once-silent')();
  },
);

test('a process whose lock was taken writes nothing, and leaves the new lock alone', async () => {
  const file = write(path.join(scratch(), 'file'), 'theirs');
  const overtaken = withLock(file, () => {
    write(`${file}.lock`, { pid: process.ppid });
    writeAtomically(file, 'stale');
  });
  await expect(overtaken).rejects.toMatchObject({ code: 'lock-lost' });
  expect([fs.readFileSync(file, 'utf8'), readLock(`${file}.lock`).pid]).toEqual(['theirs', process.ppid]);
});

test('a process never times out behind itself, and its work goes in order', async () => {
  const [clock, file, done] = [steadyClock(), path.join(scratch(), 'file'), []];
  const slowWrite = (number) =>
    withLock(file, async () => {
      await setImmediate();
      clock.now += 20_000;
      done.push(number);
    });
  await Promise.all([0, 1, 2, 3, 4].map(slowWrite));
  expect(done).toEqual([0, 1, 2, 3, 4]);
});

test('a stale lock that another process has just replaced is left alone', () => {
  const { file } = lockedBy({ pid: NO_SUCH_PID, pidSpace: ownPidSpace() });
  const writeFile = fs.writeFileSync;
  const spy = vi.spyOn(fs, 'writeFileSync').mockImplementation((name, ...rest) => {
    if (name === `${file}.lock.lock`) writeFile(`${file}.lock`, JSON.stringify({ pid: process.ppid }));
    return writeFile(name, ...rest);
  });
  onTestFinished(() => spy.mockRestore());
  expect(tryLock(file)).toBeUndefined();
  expect(readLock(`${file}.lock`).pid).toBe(process.ppid);
});

test('a row is not spliced into a store whose lock was taken', async () => {
  const store = write(path.join(scratch(), 'sessions.json'), { 'agent:main:main': { sessionId: 'theirs' } });
  const overtaken = updateRow(store, 'agent:main:main', () => {
    write(`${store}.lock`, { pid: process.ppid });
    return { sessionId: 'stale' };
  });
  await expect(overtaken).rejects.toMatchObject({ code: 'lock-lost' });
  expect(readJson(store)['agent:main:main'].sessionId).toBe('theirs');
});
