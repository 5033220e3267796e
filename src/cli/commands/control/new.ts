import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { reportWrite, targetNamed } from './write.ts';

export async function run(app: App, session: string, { abort }: { abort?: boolean }): Promise<Report> {
  const target = await targetNamed(app, session, { mayCreate: true });
  return reportWrite(app, `Start ${target.key} anew`, { action: 'new', target, abortRunning: abort });
}
