import { t } from '../../../model/language.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { writeToEach } from './many.ts';

export function run(
  app: App,
  first: string | undefined,
  second: string | undefined,
  { extractive, where }: { extractive?: boolean; where?: string },
): Promise<Report> {
  const [session, instructions] = where !== undefined && second === undefined ? [undefined, first] : [first, second];
  return writeToEach(
    app,
    { session, where },
    (whom) => t`Compact ${whom}`,
    (target) => ({ action: 'compact', target, instructions, extractive }),
  );
}
