import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { run as list } from './list.ts';

export async function run(app: App): Promise<Report> {
  return list(app, {});
}
