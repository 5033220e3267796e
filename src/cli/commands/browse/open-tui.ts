import type { RunOptions } from '../../../tui/run.tsx';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { outliveOutput } from '../../output.ts';

export const hasTerminal = ({ terminal, flags }: App): boolean =>
  terminal.stdin.isTTY === true && terminal.stdout.isTTY === true && !flags.json;

export async function openTui(app: App, options: Partial<RunOptions>): Promise<Report> {
  const [{ runTui }, catalog, controller] = await Promise.all([
    import('../../../tui/run.tsx'),
    app.catalog(),
    app.controller(),
  ]);
  const { terminal, now, flags } = app;
  // When the terminal is closed, confirmed writes are still finished and running turns stopped in order.
  for (const stream of [terminal.stdin, terminal.stdout, terminal.stderr]) stream.on('error', outliveOutput);
  process.on('SIGHUP', outliveOutput);
  const exitCode = await runTui({ terminal, catalog, controller, now, readOnly: flags.readOnly ?? false, ...options });
  return { json: {}, lines: () => [], exitCode };
}
