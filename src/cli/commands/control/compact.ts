import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { reportWrite, targetNamed } from './write.ts';

export async function run(
  app: App,
  session: string,
  instructions: string | undefined,
  { extractive }: { extractive?: boolean },
): Promise<Report> {
  const target = await targetNamed(app, session);
  return reportWrite(app, `Compact ${target.key}`, { action: 'compact', target, instructions, extractive });
}
