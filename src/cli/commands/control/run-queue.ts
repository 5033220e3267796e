import type { App } from '../../app.ts';

/** The engine finishes whatever is waiting before the app closes. */
export async function run(app: App): Promise<undefined> {
  await (await app.controller()).resume();
}
