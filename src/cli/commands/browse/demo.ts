import { KEYS } from '../../../demo/cast.ts';
import { Demo } from '../../../demo/demo.ts';
import { t } from '../../../model/language.ts';
import { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { hasTerminal, openTui } from './open-tui.ts';

/** Nothing of the operator's own reaches the demo: no flag, config or key. */
export async function openDemo({ terminal, flags }: App, greeting?: string): Promise<Report> {
  const demo = new Demo();
  const { stdin, stdout, stderr } = terminal;
  const env = { TERM: terminal.env.TERM, NO_COLOR: terminal.env.NO_COLOR };
  const app = new App(
    { stateDir: demo.stateDir, json: flags.json },
    { stdin, stdout, stderr, env },
    demo.engineOptions,
  );
  try {
    await demo.playPast(await app.controller(), { onProgress: app.output.progress(t`playing the past`) });
    app.output.clearProgress();
    await (await app.catalog()).refresh();
    if (!hasTerminal(app)) {
      const { json, lines } = await (await import('./list.ts')).run(app, {});
      return { json: { demo: true, ...json }, lines };
    }
    const { tourOf } = await import('../../../tui/tour.tsx');
    // Here pruning has something to cut.
    const firstSession = (await app.installation()).sessions.find(({ key }) => key === KEYS.incident);
    return await openTui(app, { terminal, banner: tourOf(demo, greeting), firstSession, isDisposable: true });
  } finally {
    demo.stop();
    await app.close();
    demo.remove();
  }
}

export const run = (app: App): Promise<Report> => openDemo(app);
