import type { SessionWrite } from '../../../control/backend.ts';
import { performBatch, proposeBatch } from '../../../control/batch.ts';
import { readTitles } from '../../../inspect/sessions/titles.ts';
import { BadInput, EXIT } from '../../../model/errors.ts';
import { t } from '../../../model/language.ts';
import { counted } from '../../../model/numbers.ts';
import type { Target } from '../../../model/session.ts';
import { batchPoints, batchResultLines } from '../../../view/cure.ts';
import { textLines } from '../../../view/line.ts';
import { whom } from '../../../view/people.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { sessionsWhere } from '../where.ts';
import { openController, reportWrite, requireConsent, targetNamed } from './write.ts';

interface Targets {
  session?: string;
  where?: string;
  /** `main` need not exist yet. */
  mayCreate?: boolean;
}

/** A write to the session that is named, or to each that `--where` selects. `question` gets a name, or a number of sessions. */
export async function writeToEach(
  app: App,
  { session, where, mayCreate }: Targets,
  question: (named: string) => string,
  writeTo: (target: Target) => SessionWrite,
): Promise<Report> {
  if ((session === undefined) === (where === undefined))
    throw new BadInput('bad-usage', t`Name a session, or pass --where, but not both.`, t`Add --help to see the usage.`);
  if (session !== undefined) {
    const target = await targetNamed(app, session, { mayCreate });
    return reportWrite(app, question(whom(target)), writeTo(target));
  }
  const sessions = await sessionsWhere(app, where ?? '');
  const controller = await openController(app);
  const titles = await readTitles(await app.installation(), sessions);
  const planned = await proposeBatch(
    controller,
    sessions.map((one) => writeTo(titles.targetFor(one))),
    {
      onProgress: app.output.progress('checking'),
    },
  );
  if (planned.length === 0)
    return { json: { results: [] }, lines: () => textLines(t`No session matches, so nothing was done.`) };
  await requireConsent(
    app,
    question(counted(planned.length, 'session')),
    batchPoints(planned).flatMap((point) => textLines(point)),
  );
  const attempts = await performBatch(controller, planned, { onProgress: app.output.progress('writing') });
  const results = attempts.map(({ result, failure }, index) => ({
    sessionKey: sessions[index]?.key,
    ...result,
    error: failure && { code: failure.code, message: failure.message, hint: failure.hint },
  }));
  const exitCode = attempts.some(({ failure }) => failure) ? EXIT.failed : EXIT.done;
  return { json: { results }, lines: () => batchResultLines(attempts), exitCode };
}
