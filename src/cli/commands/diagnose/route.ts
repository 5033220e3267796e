import { BadInput } from '../../../model/errors.ts';
import { t } from '../../../model/language.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import type { MessageOptions } from './route-message.ts';

interface Options extends MessageOptions {
  all?: boolean;
  acknowledge?: string;
  unacknowledge?: string;
}

export async function run(app: App, session: string | undefined, options: Options): Promise<Report> {
  const { all, acknowledge, unacknowledge, channel, peer } = options;
  if ([session, all, acknowledge, unacknowledge, channel ?? peer].filter((given) => given !== undefined).length > 1) {
    const hint = t`Give only one of: a session, --channel with --peer, --all, --acknowledge, --unacknowledge.`;
    throw new BadInput('bad-usage', t`These ask for different things.`, hint);
  }
  const link = acknowledge ?? unacknowledge;
  if (link !== undefined) return (await import('./route-acknowledge.ts')).run(app, link, acknowledge !== undefined);
  if (session !== undefined) return (await import('./route-session.ts')).run(app, session);
  return all ? (await import('./route-all.ts')).run(app) : (await import('./route-message.ts')).run(app, options);
}
