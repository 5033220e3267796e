import { t } from '../../../model/language.ts';
import { whom } from '../../../view/people.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { messageText } from './input.ts';
import { reportWrite, targetNamed } from './write.ts';

interface Options {
  wait: boolean;
  deliver?: boolean;
}

export async function run(app: App, session: string, given: string, { wait, deliver }: Options): Promise<Report> {
  const text = await messageText(app, given);
  const target = await targetNamed(app, session, { mayCreate: true });
  return reportWrite(app, t`Send to ${whom(target)}`, { action: 'send', target, text, wait, detach: !wait, deliver });
}
