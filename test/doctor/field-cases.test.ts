import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cli, cliJson } from '../support/cli.ts';
import { codesIn, findingsIn } from '../support/doctor.ts';
import { FIELD_CASES, fieldCase } from '../support/field-cases.ts';
import { sqliteState } from '../support/sqlite.ts';
import { copyFixture, fingerprint, scratch, sessionsDir, stateWith } from '../support/state.ts';

test.each(FIELD_CASES)('%s: every fault is found, with no false alarm, and nothing is changed', async (name) => {
  const { state, expected } = fieldCase(name);
  const before = fingerprint(state);
  const { findings, code } = await cliJson(state, ['doctor']);
  const codes = findings.map((finding) => finding.code);
  expect(codes).toEqual(expect.arrayContaining(expected.findings));
  expect(codes.filter((found) => expected.absent.includes(found))).toEqual([]);
  expect(code).toBe(expected.findings.some((found) => found !== 'shared-memory') ? 1 : 0);
  for (const { code: found, message, fix, file } of findings)
    expect(message && fix && (file || found === 'gateway-down')).toBeTruthy();
  expect(fingerprint(state)).toEqual(before);
});

test.each(FIELD_CASES)('%s: a byte order mark, CRLF and no final newline change no verdict', async (name) => {
  const { state } = fieldCase(name);
  const clean = await codesIn(state);
  for (const file of fs.readdirSync(state, { recursive: true }).filter((one) => /\.jsonl?$/.test(one))) {
    const text = fs.readFileSync(path.join(state, file), 'utf8');
    if (text) fs.writeFileSync(path.join(state, file), `\ufeff${text.trimEnd().replaceAll('\n', '\r\n')}`);
  }
  expect(await codesIn(state)).toEqual(clean);
});

test('the wrong link in recorded state is named with its config line, and the right one is left alone', async () => {
  const state = copyFixture('states/2026.3.13');
  const [finding, ...others] = (await findingsIn(state)).filter(({ severity }) => severity !== 'info');
  expect(others).toMatchObject([{ code: 'shared-memory', severity: 'warning' }]);
  expect(finding).toMatchObject({ code: 'suspect-link', sessionKey: 'agent:main:direct:alice' });
  expect(fs.readFileSync(finding.file, 'utf8').split('\n')[finding.line - 1]).toContain('whatsapp:+15550100002');
});

test('sessions in SQLite are examined like those in files', async () => {
  const findings = await findingsIn(sqliteState(), ['--at', '2027-01-01']);
  expect(findings.map(({ code, sessionKey }) => `${code} ${sessionKey}`).sort()).toEqual([
    'open-session-tools undefined',
    'stuck-run agent:main:main',
    'stuck-run agent:main:telegram:direct:444444444',
    'suspect-link agent:main:telegram:direct:alice',
  ]);
});

test('a torn line is reported by its number, with the message before it to jump to', async () => {
  const state = copyFixture('field-cases/power-cut/state');
  const { file, line, entryId } = (await findingsIn(state)).find(({ code }) => code === 'corrupt-line');
  const lines = fs.readFileSync(file, 'utf8').split('\n');
  expect(() => JSON.parse(lines[line - 1])).toThrow();
  expect(JSON.parse(lines[line - 2]).id).toBe(entryId);
});

test('naming a session leaves out what is wrong with the others', async () => {
  const state = copyFixture('field-cases/crossed-rows/state');
  const findings = (await findingsIn(state, ['whatsapp'])).filter(({ severity }) => severity !== 'info');
  expect(findings.map(({ code }) => code)).toEqual(['route-mismatch']);
});

test('--agent leaves out the stores and files of other agents', async () => {
  const state = copyFixture('field-cases/power-cut/state');
  expect(await codesIn(state, ['--agent', 'ops'])).not.toContain('corrupt-store');
  expect(await codesIn(state, ['--agent', 'main'])).toEqual(['corrupt-store']);
});

test('status --deep adds the findings and their exit code', async () => {
  const state = copyFixture('field-cases/shared-inbox-leak/state');
  expect(await cliJson(state, ['status'])).toMatchObject({ code: 0 });
  expect(await cliJson(state, ['status', '--deep'])).toMatchObject({
    code: 1,
    findings: (await cliJson(state, ['doctor'])).findings,
  });
});

test('status counts the sessions that the list shows as failed', async () => {
  const row = { updatedAt: Date.now(), sessionId: 'a' };
  const rows = { 'agent:main:a': { ...row, status: 'failed' }, 'agent:main:b': { ...row, sessionId: 'b' } };
  const state = stateWith({}, rows);
  expect(await cliJson(state, ['status'])).toMatchObject({ failed: 1 });
  expect((await cli(state, ['status'])).stdout).toMatch(/Sessions .*✗ 1 failed/);
});

test('a mistyped directory is an error, not a clean bill of health', async () => {
  const { code, stderr } = await cli(path.join(scratch(), 'nowhere'), ['doctor']);
  expect([code, stderr]).toEqual([4, expect.stringContaining('nowhere')]);
});

test('thousands of orphans take a few lines of text, and are all in the JSON', async () => {
  const state = copyFixture('field-cases/healthy-copied-state/state');
  for (let index = 0; index < 1200; index++) fs.writeFileSync(path.join(sessionsDir(state), `o${index}.jsonl`), '');
  expect((await cli(state, ['doctor'])).stdout).toContain('and 1,190 more orphan-transcript');
  expect((await codesIn(state)).filter((code) => code === 'orphan-transcript')).toHaveLength(1200);
});
