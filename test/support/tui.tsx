import { setTimeout as sleep } from 'node:timers/promises';
import { render } from 'ink-testing-library';
import { expect, onTestFinished, vi } from 'vitest';
import { App } from '../../src/cli/app.ts';
import { installationsAround } from '../../src/cli/switching.ts';
import { resolveSession } from '../../src/inspect/sessions/resolve.ts';
import { Stage } from '../../src/tui/switcher/stage.ts';
import { StagedTui } from '../../src/tui/switcher/staged-tui.tsx';
import { textWidth } from '../../src/view/line.ts';
import { isolatedEnv } from './state.ts';

const SEQUENCES = {
  enter: '\r',
  esc: '\u001b',
  tab: '\t',
  backspace: '\u007f',
  up: '\u001b[A',
  down: '\u001b[B',
  right: '\u001b[C',
  left: '\u001b[D',
};

const sequenceOf = (key) =>
  SEQUENCES[key] ?? (/^\^[a-z]$/.test(key) ? String.fromCharCode(key.charCodeAt(1) - 96) : key);

/** The whole TUI on a state directory, drawn through ink-testing-library. `flags` are the global flags, such as `at`, and `script` stands in for the model. */
export async function launch(
  stateDir,
  {
    columns = 80,
    rows = 24,
    session = undefined,
    env = {},
    script = undefined,
    banner = undefined,
    readingMs = 0,
    ...flags
  } = {},
) {
  const app = new App({ stateDir, ...flags }, { env: isolatedEnv(env) }, { script });
  const [catalog, controller] = [await app.catalog(), await app.controller()];
  const driver = { copied: [], exited: false, bells: 0 };
  const stage = new Stage(
    {
      catalog,
      controller,
      now: app.now,
      readingMs,
      readOnly: flags.readOnly ?? false,
      firstSession: session && (await resolveSession(catalog.installation, session)),
      terminal: {
        palette: 'none',
        toClipboard: async (text) => driver.copied.push(text) > 0,
        ring: () => driver.bells++,
        exit: () => Object.assign(driver, { exited: true }),
      },
    },
    installationsAround(app, catalog.installation),
  );
  const ink = render(<StagedTui stage={stage} banner={banner} />);
  const size = { columns, rows };
  // The library's terminal is always 100 columns wide.
  Object.defineProperties(ink.stdout, { columns: { get: () => size.columns }, rows: { get: () => size.rows } });
  ink.stdout.emit('resize');
  onTestFinished(async () => {
    ink.unmount();
    await stage.close();
    await app.close();
  });

  const screen = () => ink.lastFrame();
  async function idle() {
    for (let calm = 0; calm < 3; calm = stage.stores.loads.isIdle ? calm + 1 : 0) await sleep(2);
    return screen();
  }
  /** Presses each key, or types each text, and waits until the TUI is idle after it. */
  async function press(...keys) {
    for (const key of keys) {
      ink.stdin.write(sequenceOf(key));
      // Ink waits to see whether an Escape starts a sequence.
      if (key === 'esc') await sleep(25);
      await idle();
    }
    return screen();
  }
  await idle();
  return Object.assign(driver, {
    stores: stage.stores,
    stdin: ink.stdin,
    wheel(notches, column, row = 5) {
      ink.stdin.emit('mouse', { notches, column, row });
      return idle();
    },
    /** Clicks on the first place where the screen has this text. */
    click(text) {
      const lines = screen().split('\n');
      const row = lines.findIndex((one) => one.includes(text));
      ink.stdin.emit('mouse', { notches: 0, column: textWidth(lines[row].split(text)[0]), row });
      return idle();
    },
    resize(newColumns, newRows) {
      Object.assign(size, { columns: newColumns, rows: newRows });
      ink.stdout.emit('resize');
      return idle();
    },
    screen,
    idle,
    press,
    /** Runs an action from the palette. */
    run: (id) => press(':', id, 'enter'),
    /** For what comes from outside: an append, a reply. */
    sees: (pattern) => vi.waitFor(() => expect(screen()).toMatch(pattern), { timeout: 30_000, interval: 10 }),
  });
}
