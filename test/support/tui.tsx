import { setTimeout as sleep } from 'node:timers/promises';
import { render } from 'ink-testing-library';
import { expect, onTestFinished, vi } from 'vitest';
import { App } from '../../src/cli/app.ts';
import { resolveSession } from '../../src/inspect/resolve.ts';
import { screenRows } from '../../src/tui/screen/rows.ts';
import { Screen } from '../../src/tui/screen/screen.tsx';
import { Tui } from '../../src/tui/tui.ts';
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
  { columns = 80, rows = 24, session = undefined, env = {}, script = undefined, ...flags } = {},
) {
  const app = new App({ stateDir, ...flags }, { env: isolatedEnv(env) }, { script });
  const [catalog, controller] = [await app.catalog(), await app.controller()];
  const driver = { copied: [], exited: false };
  const tui = new Tui({
    catalog,
    controller,
    now: app.now,
    readOnly: flags.readOnly ?? false,
    session: session && (await resolveSession(catalog.installation, session)),
    size: { columns, rows },
    toClipboard: (text) => driver.copied.push(text),
    exit: () => Object.assign(driver, { exited: true }),
  });
  const whole = () => <Screen rows={screenRows(tui.frame(), 'none')} width={tui.frame().size.columns} />;
  const ink = render(whole());
  tui.subscribe(() => ink.rerender(whole()));
  // The library's terminal is always 100 columns wide.
  Object.defineProperty(ink.stdout, 'columns', { get: () => tui.frame().size.columns });
  tui.resize({ columns, rows });
  tui.start();
  onTestFinished(async () => {
    tui.stop();
    ink.unmount();
    await controller.close('abort');
    await app.close();
  });

  const screen = () => ink.lastFrame();
  async function idle() {
    do await sleep(2);
    while (!tui.isIdle);
    await sleep(2);
  }
  /** Presses each key, or types each text, and waits until the TUI is idle after it. */
  async function press(...keys) {
    for (const key of keys) {
      tui.input(sequenceOf(key));
      await idle();
    }
    return screen();
  }
  await idle();
  return Object.assign(driver, {
    tui,
    screen,
    idle,
    press,
    /** Runs an action from the palette. */
    run: (id) => press(':', id, 'enter'),
    /** For what comes from outside: an append, a reply. */
    sees: (pattern) => vi.waitFor(() => expect(screen()).toMatch(pattern), { timeout: 30_000, interval: 10 }),
  });
}
