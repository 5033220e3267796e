import { spawn } from '@lydell/node-pty';
import xterm from '@xterm/headless';

/** A program in a real pty, read through a terminal emulator. */
export function inTerminal(args, { env, columns = 80, rows = 24, program = process.execPath }) {
  const emulator = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
  const child = spawn(program, args, { cols: columns, rows, env: { TERM: 'xterm-256color', ...env } });
  const terminal = {
    child,
    emulator,
    /** Every byte that the program wrote. */
    written: '',
    exited: new Promise((resolve) => child.onExit(({ exitCode }) => emulator.write('', () => resolve(exitCode)))),
    screen() {
      const { active } = emulator.buffer;
      const rowText = (_, row) => active.getLine(active.baseY + row).translateToString(true);
      return Array.from({ length: emulator.rows }, rowText).join('\n');
    },
    resize(newColumns, newRows) {
      emulator.resize(newColumns, newRows);
      child.resize(newColumns, newRows);
    },
    /** Resolves as soon as the screen matches. */
    sees: (pattern, timeout = 30_000) =>
      new Promise((resolve, reject) => {
        const timer = setTimeout(() => reject(new Error(`No ${pattern} on:\n${terminal.screen()}`)), timeout);
        const listener = emulator.onWriteParsed(look);
        function look() {
          if (!pattern.test(terminal.screen())) return;
          clearTimeout(timer);
          listener.dispose();
          resolve(terminal.screen());
        }
        look();
      }),
  };
  child.onData((data) => {
    terminal.written += data;
    emulator.write(data);
  });
  return terminal;
}
