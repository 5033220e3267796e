import { resolveSession } from '../../../inspect/sessions/resolve.ts';
import { whyDemo } from '../../../inspect/sessions/why-empty.ts';
import { textLines } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { installationsAround } from '../../switching.ts';
import { hasTerminal, openTui } from './open-tui.ts';

/** More than any terminal shows. The rest is read behind the first frame. */
const FIRST_FRAME_ROWS = 150;

export async function run(app: App, name: string | undefined): Promise<Report> {
  if (name === undefined && hasTerminal(app)) app.narrowToNewest(FIRST_FRAME_ROWS);
  const installation = await app.installation();
  const session = name === undefined ? undefined : await resolveSession(installation, name);
  if (!hasTerminal(app)) return (await import('./list.ts')).run(app, {});
  const reason = whyDemo(installation);
  if (!reason) return openTui(app, { firstSession: session, installations: installationsAround(app, installation) });
  app.output.remark(textLines(reason));
  return (await import('./demo.ts')).openDemo(app, reason);
}
