import { execFile, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import pty from '@lydell/node-pty';
import xterm from '@xterm/headless';
import { until } from './openclaw.js';

const EXECUTABLE = path.resolve(import.meta.dirname, '../../bin/clawscope.js');
const SIZE = { cols: 110, rows: 50 };

/** Runs the built executable, and gives its JSON with the exit code as `code`. */
export const command = (env, ...words) =>
  new Promise((resolve) => {
    execFile(
      process.execPath,
      [EXECUTABLE, ...words, '--json', '--yes'],
      { env, cwd: env.HOME },
      (error, stdout, stderr) => resolve({ code: error?.code ?? 0, ...(stdout ? JSON.parse(stdout) : { stderr }) }),
    );
  });

/** The terminal UI in a pseudo-terminal. */
export class Screen {
  constructor(env, ...words) {
    this.terminal = new xterm.Terminal({ ...SIZE, allowProposedApi: true });
    this.child = pty.spawn(process.execPath, [EXECUTABLE, ...words], {
      ...SIZE,
      cwd: env.HOME,
      env: { ...env, TERM: 'xterm' },
    });
    this.child.onData((data) => this.terminal.write(data));
  }

  text() {
    const { active } = this.terminal.buffer;
    return Array.from({ length: SIZE.rows }, (_, row) =>
      active.getLine(active.baseY + row).translateToString(true),
    ).join('\n');
  }

  async sees(pattern) {
    await until(pattern, () => new RegExp(pattern).test(this.text())).catch(({ message }) => {
      throw new Error(`${message}\n${this.text()}`);
    });
  }

  press(keys) {
    this.child.write(keys);
  }

  close() {
    this.child.kill();
  }
}

/** `clawscope watch`, with a command that keeps what it is given. */
export class Watch {
  events = [];

  constructor(env) {
    this.file = path.join(env.HOME, 'heard.jsonl');
    const words = [EXECUTABLE, 'watch', '--json', '--exec', 'cat >> heard.jsonl'];
    this.child = spawn(process.execPath, words, { env, cwd: env.HOME, stdio: ['ignore', 'pipe', 'inherit'] });
    readline.createInterface(this.child.stdout).on('line', (line) => this.events.push(JSON.parse(line)));
  }

  sees(event, code) {
    return until(`${code} to be ${event}`, () =>
      this.events.find((one) => one.event === event && one.finding.code === code),
    );
  }

  heard() {
    return fs.readFileSync(this.file, 'utf8').trim().split('\n');
  }

  close() {
    this.child.kill();
  }
}
