import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { Scanner } from '../../src/doctor/scan/scanner.ts';
import { profileNamed } from '../../src/rules/profiles/profile.ts';
import { openInstallation } from '../../src/storage/installation.ts';
import { TranscriptFile } from '../../src/storage/jsonl/transcript-file.ts';
import { ana, ben, call, followingDoctor, MARCH, reply, result, START, under } from '../support/doctor.ts';
import { agentDatabase, sqliteState, startWriter } from '../support/sqlite.ts';
import {
  open,
  readJson,
  scratch,
  stateWith,
  storeFile,
  transcriptFile,
  transcriptText,
  write,
} from '../support/state.ts';

const MAIN = 'agent:main:main';
const NOW = Date.UTC(2026, 8);
const LONG = [ana('hello'), reply('x'.repeat(300_000))];

/** The names of the transcripts that are read from their start. */
function watchFullReads() {
  const spy = vi.spyOn(TranscriptFile.prototype, 'chunks');
  spy.mockClear();
  return () => spy.mock.contexts.map(({ sessionKey }) => sessionKey);
}

const codesOf = ({ findings }) => findings.map(({ code }) => code);

test('a second look at unchanged state reads no transcript', async () => {
  const state = stateWith(MARCH, { [MAIN]: { entries: LONG }, 'agent:main:b': { entries: [ana('hi')] } });
  const [doctor, installation, fullReads] = [followingDoctor(), await open(state), watchFullReads()];
  await doctor.examine(installation, NOW);
  expect(fullReads()).toHaveLength(2);
  await doctor.examine(installation, NOW);
  write(`${state}/openclaw.json`, { ...MARCH, session: { dmScope: 'per-peer' } });
  await doctor.examine(await openInstallation(installation.options, installation), NOW);
  expect(fullReads()).toHaveLength(2);
});

test('a turn added to a long transcript is found by reading only that turn', async () => {
  const state = stateWith(MARCH, { [MAIN]: { entries: LONG }, 'agent:main:b': { entries: [ana('hi')] } });
  const [doctor, installation] = [followingDoctor(), await open(state)];
  expect(codesOf(await doctor.examine(installation, NOW))).toEqual([]);
  const fullReads = watchFullReads();
  write(transcriptFile(state, MAIN), transcriptText([...LONG, ben('the figures')]));
  const rows = readJson(storeFile(state));
  write(storeFile(state), { ...rows, [MAIN]: { ...rows[MAIN], updatedAt: START } });
  const { findings } = await doctor.examine(await openInstallation(installation.options, installation), NOW);
  expect(findings).toMatchObject([{ code: 'cross-talk', line: 4 }]);
  expect(fullReads()).toEqual([]);
});

test('a finding goes away once the line is mended, though the row is not touched', async () => {
  const state = stateWith(MARCH, { [MAIN]: { entries: LONG } });
  const file = transcriptFile(state, MAIN);
  const sound = fs.readFileSync(file, 'utf8');
  write(file, sound.replace('\n', '\n{"torn\n'));
  const [doctor, installation] = [followingDoctor(), await open(state)];
  expect(codesOf(await doctor.examine(installation, NOW))).toEqual(['corrupt-line']);
  write(file, sound);
  expect(codesOf(await doctor.examine(installation, NOW))).toEqual([]);
});

test('a look can be cancelled, and the next one is complete', async () => {
  const state = stateWith(MARCH, { 'agent:main:a': { entries: LONG }, [MAIN]: { entries: [ana('hi'), ben('hi')] } });
  const [doctor, installation, aborter] = [followingDoctor(), await open(state), new AbortController()];
  const job = { signal: aborter.signal, onProgress: () => aborter.abort() };
  await expect(doctor.examine(installation, NOW, job)).rejects.toThrow(/abort/i);
  expect(codesOf(await doctor.examine(installation, NOW))).toEqual(['cross-talk']);
});

test('wherever a writer is interrupted, reading on gives what reading from the start gives', async () => {
  const [file, profile] = [`${scratch()}/t.jsonl`, profileNamed('2026.3')];
  const entry = fc.constantFrom(
    ana('你好'),
    ben('hello'),
    reply('ok'),
    call('a'),
    result('a'),
    under('e0', reply('again')),
    under('lost', reply('adrift')),
    { type: 'compaction' },
    { type: 'reset' },
  );
  const scanner = () => new Scanner(new TranscriptFile(file, 't'), profile);
  const property = fc.asyncProperty(fc.array(entry, { maxLength: 25 }), fc.array(fc.nat()), async (entries, cuts) => {
    const bytes = Buffer.from(transcriptText(entries));
    let [following, digest] = [];
    for (const end of [...cuts.map((cut) => 1 + (cut % bytes.length)).sort((a, b) => a - b), bytes.length]) {
      write(file, bytes.subarray(0, end));
      digest = await following?.readNew();
      if (digest) continue;
      following = scanner();
      digest = await following.readAll();
    }
    const whole = await scanner().readAll();
    expect({ ...digest, bytes: whole.bytes }).toEqual(whole);
    expect(whole.bytes - digest.bytes).toBeLessThanOrEqual(1);
  });
  await fc.assert(property, { seed: 7, numRuns: 150 });
});

test('a routine commit leaves the whole state unchecked for a while, and any other does not', async () => {
  const state = sqliteState();
  const writer = startWriter(agentDatabase(state));
  const set = (field, value) => `UPDATE session_nodes SET entry_json = json_set(entry_json, '$.${field}', ${value})
    WHERE session_key = 'agent:main:rewound'`;
  await writer.run(set('updatedAt', 1));
  let installation = await open(state);
  const doctor = followingDoctor();
  async function after(sql, now) {
    await writer.run(sql);
    installation = await openInstallation(installation.options, installation);
    const examination = await doctor.examine(installation, now);
    const fresh = await followingDoctor().examine(installation, now);
    expect(examination.findings).toEqual(fresh.findings);
    expect(examination.sessionSenders.map(({ session }) => session)).toEqual(installation.sessions);
    return examination;
  }
  const first = await after(set('updatedAt', 2), NOW);
  expect((await after(set('updatedAt', 3e12), NOW)).links).toBe(first.links);
  expect((await after('SELECT 1', NOW + 30_000)).links).not.toBe(first.links);
  const mainId = "(SELECT current_session_id FROM session_nodes WHERE session_key = 'agent:main:main')";
  expect(codesOf(await after(set('sessionId', mainId), NOW + 30_000))).toContain('duplicate-session-id');
});
