import { t } from '../../../model/language.ts';
import { whom } from '../../../view/people.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { reportWrite, targetNamed } from './write.ts';

export async function run(app: App, session: string, { to }: { to: string }): Promise<Report> {
  const target = await targetNamed(app, session);
  return reportWrite(app, t`Rewind ${whom(target)}`, { action: 'rewind', target, to });
}
