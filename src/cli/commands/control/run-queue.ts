import { drainInboxes } from '../../../control/engine/runner.ts';
import type { App } from '../../app.ts';

export async function run(app: App): Promise<undefined> {
  const access = await (await app.controller()).refresh();
  const catalog = await app.catalog();
  if (access.via === 'engine') await drainInboxes(() => catalog.installation);
}
