import { constants } from 'node:os';
import { render } from 'ink';
import type { ReactElement } from 'react';
import { paletteFor } from '../view/paint.ts';
import { screenRows } from './screen/rows.ts';
import { Screen } from './screen/screen.tsx';
import { FullScreen } from './screen/terminal.ts';
import { Tui, type TuiOptions } from './tui.ts';

export interface RunOptions extends Omit<TuiOptions, 'size' | 'exit' | 'toClipboard'> {
  terminal: { stdin: NodeJS.ReadStream; stdout: NodeJS.WriteStream; env: NodeJS.ProcessEnv };
}

const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs until the operator quits, a signal arrives or something crashes. The terminal is restored in each case. */
export async function runTui({ terminal: { stdin, stdout, env }, ...options }: RunOptions): Promise<number> {
  const screen = new FullScreen(stdin, stdout);
  const listening: [NodeJS.EventEmitter, string, (...args: never[]) => void][] = [];
  let stop = (): void => {};
  try {
    return await new Promise<number>((finish, crash) => {
      const tui = new Tui({
        ...options,
        size: screen.size,
        exit: () => finish(0),
        toClipboard: (text) => screen.toClipboard(text),
      });
      const onResize = (): void => {
        screen.forget();
        tui.resize(screen.size);
      };
      listening.push(
        [stdin, 'data', (chunk: string) => tui.input(chunk)],
        [stdin, 'end', () => finish(0)],
        [stdout, 'resize', onResize],
        [process, 'uncaughtException', crash],
      );
      for (const signal of ENDING_SIGNALS)
        listening.push([process, signal, () => finish(128 + constants.signals[signal])]);
      screen.enter();
      for (const [source, event, listener] of listening) source.on(event, listener as () => void);
      const inkOptions = {
        stdout: screen as unknown as NodeJS.WriteStream,
        debug: true,
        patchConsole: false,
        exitOnCtrlC: false,
      };
      const changes = (): ReactElement => (
        <Screen rows={screen.changesTo(screenRows(tui.frame(), paletteFor(true, env)))} width={screen.columns} />
      );
      const ink = render(changes(), inkOptions);
      tui.subscribe(() => ink.rerender(changes()));
      ink.waitUntilExit().catch(crash);
      stop = () => {
        tui.stop();
        ink.unmount();
      };
      tui.start();
    });
  } finally {
    screen.leave();
    stop();
    for (const [source, event, listener] of listening) source.off(event, listener as () => void);
    await options.controller.close('abort');
  }
}
