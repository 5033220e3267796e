import { t } from '../../../model/language.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { writeToEach } from './many.ts';

export function run(
  app: App,
  session: string | undefined,
  { abort, where }: { abort?: boolean; where?: string },
): Promise<Report> {
  return writeToEach(
    app,
    { session, where, mayCreate: true },
    (whom) => t`Start ${whom} anew`,
    (target) => ({ action: 'new', target, abortRunning: abort }),
  );
}
