import { resolveSession } from '../../../inspect/resolve.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

export const hasTerminal = ({ terminal, flags }: App): boolean =>
  terminal.stdin.isTTY === true && terminal.stdout.isTTY === true && !flags.json;

export async function run(app: App, name: string | undefined): Promise<Report> {
  const installation = await app.installation();
  const session = name === undefined ? undefined : resolveSession(installation, name);
  if (!hasTerminal(app)) return (await import('./list.ts')).run(app, {});
  const [{ runTui }, catalog, controller] = await Promise.all([
    import('../../../tui/run.tsx'),
    app.catalog(),
    app.controller(),
  ]);
  const { terminal, now, flags } = app;
  const exitCode = await runTui({ terminal, catalog, controller, now, session, readOnly: flags.readOnly ?? false });
  return { json: {}, lines: () => [], exitCode };
}
