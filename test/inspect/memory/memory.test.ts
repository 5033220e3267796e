import path from 'node:path';
import { expect, test } from 'vitest';
import { openInstallation } from '../../../src/storage/installation.ts';
import { cli, cliJson } from '../../support/cli.ts';
import { findingsIn, followingDoctor, JULY, reply } from '../../support/doctor.ts';
import { open, readJson, sessionsDir, stateWith, storeFile, transcriptText, write } from '../../support/state.ts';

const [ANA, BEN, ROOM] = ['direct:1', 'direct:2', 'slack:channel:c1'].map((key) => `agent:main:${key}`);
const inWorkspace = (state, name, text) => write(path.join(state, 'workspace', name), text);
const found = async (code, state) => (await findingsIn(state)).filter((one) => one.code === code);
const note = (id, key, text) => `<!-- note ${id} of ${key} -->\n${text}\n<!-- end of note -->\n\n`;

const injected = (name, fields) => ({ name, path: `/elsewhere/${name}`, rawChars: 9, injectedChars: 9, ...fields });
const reporting = (...files) => ({
  systemPromptReport: { bootstrapMaxChars: 1000, bootstrapTotalMaxChars: 1500, injectedWorkspaceFiles: files },
});

test.each([
  ['two people', [ANA, BEN], {}, 1],
  ['a room', [ROOM], {}, 1],
  ['one person and her thread', [ANA, `${ANA}:thread:4`], {}, 0],
  ['two ids of one person', [ANA, BEN], { identityLinks: { ana: ['telegram:1', 'slack:2'] } }, 0],
])('MEMORY.md in the prompts of %s', async (_, keys, session, count) => {
  const rows = Object.fromEntries(keys.map((key) => [key, reporting(injected('memory.md'))]));
  expect(await found('shared-memory', stateWith({ ...JULY, session }, rows))).toHaveLength(count);
});

test('the limit that cut a file is named, however the store is laid out', async () => {
  const cut = (name, rawChars, injectedChars) => injected(name, { rawChars, injectedChars, truncated: true });
  const row = reporting(cut('AGENTS.md', 5000, 980), cut('SOUL.md', 900, 510));
  const state = stateWith(JULY, { [ANA]: row, [BEN]: row });
  const limits = async () =>
    (await found('bootstrap-truncated', state)).map(({ message }) => /bootstrap\w+/.exec(message)[0]);
  expect(await limits()).toEqual(['bootstrapMaxChars', 'bootstrapTotalMaxChars']);
  write(storeFile(state), JSON.stringify(readJson(storeFile(state))));
  expect(await limits()).toEqual(['bootstrapMaxChars', 'bootstrapTotalMaxChars']);
});

test('a report that changes is noticed by a doctor that has already looked', async () => {
  const state = stateWith(JULY, { [ROOM]: reporting(injected('AGENTS.md')) });
  const [before, doctor] = [await open(state), followingDoctor()];
  const codesOf = async (installation) => (await doctor.examine(installation, 0)).findings.map(({ code }) => code);
  expect(await codesOf(before)).not.toContain('shared-memory');
  write(storeFile(state), { [ROOM]: { updatedAt: 1, ...reporting(injected('MEMORY.md')) } });
  expect(await codesOf(await openInstallation(before.options, before))).toContain('shared-memory');
});

test("a copy's files are matched to the rows, and a file that is new goes by the release's rules", async () => {
  const rows = { [ANA]: reporting(injected('MEMORY.md')), [BEN]: reporting(), 'agent:main:subagent:1': reporting() };
  const state = stateWith(JULY, rows);
  for (const name of ['MEMORY.md', 'SOUL.md', 'memory/2026-01-01.md']) inWorkspace(state, name, '九个字');
  expect((await cliJson(state, ['memory'])).files).toMatchObject([
    { name: 'MEMORY.md', chars: 3, sessionKeys: [ANA], evidence: 'recorded' },
    { name: 'SOUL.md', sessionKeys: [ANA, BEN], evidence: 'rules' },
    { name: 'memory/2026-01-01.md', sessionKeys: [] },
  ]);
  expect((await cli(state, ['memory', BEN])).stdout).toMatch(/MEMORY\.md +3 +– +no.*SOUL\.md +3 +– +yes/s);
});

test('in native state a note reaches only its session, and a long file is cut', async () => {
  const state = stateWith({}, { [ANA]: {}, [BEN]: {} });
  inWorkspace(state, 'AGENTS.md', 'x'.repeat(21_000));
  inWorkspace(state, 'memory/2026-01-02.md', note('n', BEN, 'salary'));
  inWorkspace(state, 'memory/2026-01-01.md', 'written by hand');
  expect((await cliJson(state, ['memory'])).files).toMatchObject([
    { cut: { rawChars: 21_000, injectedChars: 20_000 } },
    { sessionKeys: [BEN] },
    { sessionKeys: [ANA, BEN] },
  ]);
});

test('notes that a shared session left are reported after its reset, and its later ones are not', async () => {
  const key = 'agent:main:main';
  const from = (senderId) => ({ role: 'user', content: 'hi', __openclaw: { senderId } });
  const state = stateWith({ session: { dmScope: 'per-peer' } }, { [key]: { entries: [from('1'), reply('ok')] } });
  const archived = transcriptText([from('1'), { ...{ type: 'message', message: from('2') }, id: 'shared-entry' }]);
  const archive = path.join(sessionsDir(state), 'old.jsonl.reset.2026-03-16T08-00-00.000Z');
  write(archive, archived.replace('"id":"header"', `"id":"old","sessionKey":"${key}"`));
  inWorkspace(state, 'memory/2026-03-16.md', note('later-entry', key, 'her own'));
  expect(await found('shared-memory', state)).toEqual([]);
  inWorkspace(state, 'memory/2026-03-15.md', note('shared-entry', key, 'his salary'));
  expect(await found('shared-memory', state)).toMatchObject([{ severity: 'warning', sessionKey: key }]);
});

test('search covers memory files, with their line', async () => {
  const state = stateWith({}, { [ANA]: { entries: [reply('Her salary is private.')] } });
  const file = inWorkspace(state, 'MEMORY.md', '# People\nAna: SALARY 91k\n');
  const { matches } = await cliJson(state, ['search', 'salary']);
  expect(matches).toMatchObject([{ sessionKey: ANA }, { sessionKey: null, file, line: 2, snippet: 'Ana: SALARY 91k' }]);
  expect((await cliJson(state, ['search', 'salary', '--limit', '1'])).matches).toHaveLength(1);
});
