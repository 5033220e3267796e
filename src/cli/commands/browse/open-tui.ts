import type { RunOptions } from '../../../tui/run.tsx';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

export const hasTerminal = ({ terminal, flags }: App): boolean =>
  terminal.stdin.isTTY === true && terminal.stdout.isTTY === true && !flags.json;

export async function openTui(app: App, options: Partial<RunOptions>): Promise<Report> {
  const [{ runTui }, catalog, controller] = await Promise.all([
    import('../../../tui/run.tsx'),
    app.catalog(),
    app.controller(),
  ]);
  const { terminal, now, flags } = app;
  const exitCode = await runTui({ terminal, catalog, controller, now, readOnly: flags.readOnly ?? false, ...options });
  return { json: {}, lines: () => [], exitCode };
}
