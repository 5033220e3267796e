import fs from 'node:fs';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Instance, render } from 'ink';
import type { ReactNode } from 'react';
import { hasJobControl } from '../config/platform.ts';
import { paletteFor } from '../view/paint.ts';
import type { StoreOptions } from './stores/stores.ts';
import { type Installations, Stage } from './switcher/stage.ts';
import { StagedTui } from './switcher/staged-tui.tsx';
import { toClipboard } from './terminal/clipboard.ts';
import { TerminalInput } from './terminal/input.ts';

export interface RunOptions extends Omit<StoreOptions, 'terminal' | 'switcher'> {
  terminal: { stdin: NodeJS.ReadStream; stdout: NodeJS.WriteStream; env: NodeJS.ProcessEnv };
  /** A line above everything. */
  banner?: ReactNode;
  installations?: Installations;
}

const BELL = '\u0007';
const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/**
 * What Ink has no option for: wheel reports, and no wrapping, since terminals disagree on the width of some emoji.
 * Ink also draws from where the cursor is, which keys typed early have moved.
 */
const MODES_ON = '\r\u001b[?1000h\u001b[?1006h\u001b[?7l';
const MODES_OFF = '\u001b[?1006l\u001b[?1000l\u001b[?7h';

function setModes(modes: string): void {
  try {
    fs.writeSync(process.stdout.fd, modes);
  } catch {
    // The terminal has gone, so there is nothing to restore.
  }
}

/** Stops the whole job, as the terminal itself would, and resolves after `fg`. */
async function suspend(): Promise<void> {
  setModes(MODES_OFF);
  process.kill(0, 'SIGTSTP');
  await sleep(20);
  setModes(MODES_ON);
}

/** Runs until the operator quits, a signal arrives or something crashes. The terminal is restored in each case. */
export async function runTui({
  terminal: { stdin, stdout, env },
  banner,
  installations,
  ...options
}: RunOptions): Promise<number> {
  const input = new TerminalInput(stdin);
  const listening: [NodeJS.EventEmitter, string, (...args: never[]) => void][] = [];
  let ink: Instance | undefined;
  let stage: Stage | undefined;
  try {
    return await new Promise<number>((finish, crash) => {
      listening.push(
        [stdin.setEncoding('utf8'), 'data', input.receive],
        [stdin, 'end', () => finish(0)],
        [stdin, 'error', () => finish(0)],
        [stdout, 'error', () => finish(0)],
        [process, 'uncaughtException', crash],
        [process, 'exit', () => setModes(MODES_OFF)],
      );
      for (const signal of ENDING_SIGNALS)
        listening.push([process, signal, () => finish(128 + constants.signals[signal])]);
      for (const [source, event, listener] of listening) source.on(event, listener as () => void);
      stage = new Stage(
        {
          ...options,
          terminal: {
            palette: paletteFor(true, env),
            toClipboard: (text) => toClipboard(text, env, stdout),
            suspend: hasJobControl(process.platform) ? suspend : undefined,
            ring: () => stdout.write(BELL),
            exit: () => finish(0),
          },
        },
        installations,
      );
      // Ink does this only after its first frame, and an echo would shift all that follows.
      stdin.setRawMode(true).resume();
      setModes(MODES_ON);
      ink = render(<StagedTui stage={stage} banner={banner} />, {
        stdin: input as unknown as NodeJS.ReadStream,
        stdout,
        interactive: true,
        alternateScreen: true,
        incrementalRendering: true,
        // The pacer sets the frame rate.
        maxFps: 1000,
        patchConsole: false,
        exitOnCtrlC: false,
      });
      ink.waitUntilExit().catch(crash);
    });
  } finally {
    ink?.unmount();
    setModes(MODES_OFF);
    for (const [source, event, listener] of listening) source.off(event, listener as () => void);
    stdin.pause();
    await stage?.close();
  }
}
