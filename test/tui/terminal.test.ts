import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../engine/support.ts';
import { EXECUTABLE } from '../support/cli.ts';
import { copyFixture, isolatedEnv, scratch, stateWith, transcriptFile, transcriptText } from '../support/state.ts';
import { inTerminal } from '../support/terminal.js';

const CSI = '\u001b[';

function opened(state, { nodeFlags = [], env = {} } = {}) {
  const terminal = inTerminal([...nodeFlags, EXECUTABLE, '--state-dir', state], { env: isolatedEnv(env) });
  onTestFinished(() => terminal.child.kill('SIGKILL'));
  return terminal;
}

function expectRestored({ emulator, written }) {
  expect(emulator.buffer.active.type).toBe('normal');
  expect(emulator.modes).toMatchObject({ bracketedPasteMode: false, mouseTrackingMode: 'none', wraparoundMode: true });
  expect(written.lastIndexOf(`${CSI}?25h`)).toBeGreaterThan(written.lastIndexOf(`${CSI}?25l`));
}

test('an operator finds a session, reads it, resizes the window and quits', async () => {
  const terminal = opened(copyFixture('states/2026.3.13'), { env: { CI: 'true' } });
  await terminal.sees(/OpenClaw 2026\.3/);
  terminal.child.write('/direct:alice\r\r');
  await terminal.sees(/\[2 History\][\s\S]*Bob Li/);
  terminal.resize(200, 50);
  await terminal.sees(/─ Sessions.*─ History.*─ Context[\s\S]*q quit$/);
  terminal.child.write('q');
  expect(await terminal.exited).toBe(0);
  expectRestored(terminal);
  expect(terminal.written, 'the screen is never cleared, so nothing flickers').not.toContain(`${CSI}2J`);
});

test.each([
  ['Ctrl-C', 0, ({ child }) => child.write('\u0003')],
  ['SIGTERM', 143, ({ child }) => child.kill('SIGTERM')],
  ['a crash', 1, ({ child }) => child.kill('SIGUSR2')],
])('the terminal is restored after %s', async (_, exitCode, end) => {
  const crashOnSignal = 'data:text/javascript,process.on("SIGUSR2",()=>{throw new Error("planted")})';
  const terminal = opened(stateWith({}, { 'agent:main:main': {} }), { nodeFlags: ['--import', crashOnSignal] });
  await terminal.sees(/q quit/);
  end(terminal);
  expect(await terminal.exited).toBe(exitCode);
  expectRestored(terminal);
  expect(terminal.screen()).not.toMatch(/^\s+at /m);
});

test('escape sequences that arrive in a transcript stay text, and NO_COLOR means no colour', async () => {
  const state = stateWith({}, { 'agent:main:main': { entries: [] } });
  const terminal = opened(state, { env: { NO_COLOR: '1' } });
  await terminal.sees(/No messages/);
  const hostile = transcriptText([{ role: 'user', content: '\u001b]52;c;eA==\u0007\u001b[31m done' }]);
  fs.writeFileSync(transcriptFile(state, 'agent:main:main'), hostile);
  await terminal.sees(/␛\]52;c;eA==␇␛\[31m done/);
  expect(terminal.written).not.toContain('\u001b]52');
  expect(terminal.written.split(CSI).filter((part) => /^[349]\dm/.test(part))).toEqual([]);
});

test('the cursor is at the caret, and Ctrl-C gets out of a paste that never ends', async () => {
  const terminal = opened(stateWith({}, { 'agent:main:main': {} }));
  await terminal.sees(/q quit/);
  terminal.child.write('i你好吗\u001b[D');
  await terminal.sees(/› 你好吗/);
  const { active } = terminal.emulator.buffer;
  await expect.poll(() => [active.cursorX, active.cursorY], { timeout: 30_000 }).toEqual([6, 22]);
  terminal.child.write('\u0015\u000b\u001b[200~no end\u0003');
  expect(await terminal.exited).toBe(0);
  expectRestored(terminal);
});

test('Ctrl-Z gives the terminal back to the shell, and fg takes it again', async () => {
  const line = `'${process.execPath}' '${EXECUTABLE}' --state-dir '${stateWith({}, { 'agent:main:main': {} })}'\r`;
  const terminal = inTerminal(['--norc', '-i'], { env: isolatedEnv(), program: 'bash' });
  onTestFinished(() => terminal.child.kill('SIGHUP'));
  terminal.child.write(line);
  await terminal.sees(/q quit/);
  terminal.child.write('\u001a');
  await terminal.sees(/Stopped/);
  expect(terminal.emulator.buffer.active.type).toBe('normal');
  expect(terminal.emulator.modes).toMatchObject({ mouseTrackingMode: 'none', wraparoundMode: true });
  terminal.child.write('fg\r');
  await terminal.sees(/^clawscope[\s\S]*q quit$/);
  terminal.child.write('4');
  await terminal.sees(/\[4 Queue\]/);
  expect(terminal.emulator.modes).toMatchObject({ bracketedPasteMode: true, mouseTrackingMode: 'vt200' });
});

test('closing the terminal prints no stack trace', async () => {
  const [state, errors] = [stateWith({}, { 'agent:main:main': {} }), path.join(scratch(), 'errors')];
  const line = `trap '' HUP; '${process.execPath}' '${EXECUTABLE}' --state-dir '${state}' 2>'${errors}'; echo "exit $?" >>'${errors}'`;
  const terminal = inTerminal(['-c', line], { env: isolatedEnv(), program: 'bash' });
  await terminal.sees(/q quit/);
  terminal.child.destroy();
  await eventually(() => expect(fs.readFileSync(errors, 'utf8')).toContain('exit'));
  expect(stripVTControlCharacters(fs.readFileSync(errors, 'utf8'))).toMatch(/^exit (0|129)\n$/);
});
