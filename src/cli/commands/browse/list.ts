import { readActivity } from '../../../inspect/queue/activity.ts';
import { arrangeSessions, type SortOrder } from '../../../inspect/sessions/order.ts';
import { readingProblems, sessionRow, summariseAll } from '../../../inspect/sessions/summary.ts';
import { isUnreadable, whyEmpty } from '../../../inspect/sessions/why-empty.ts';
import { EXIT } from '../../../model/errors.ts';
import { t } from '../../../model/language.ts';
import type { Session, SessionKind } from '../../../model/session.ts';
import { MINUTE } from '../../../model/time.ts';
import { kindOf } from '../../../rules/keys.ts';
import { findingLines } from '../../../view/findings.ts';
import { type Line, textLines } from '../../../view/line.ts';
import { sessionTable } from '../../../view/sessions.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

interface Options {
  kind?: SessionKind;
  active?: number;
  limit?: number;
  where?: string;
  sort?: SortOrder;
}

export async function run(app: App, { kind, active = Infinity, limit, where, sort = 'age' }: Options): Promise<Report> {
  if (limit !== undefined && !kind && where === undefined && sort === 'age') app.narrowToNewest(limit);
  const installation = await app.installation();
  const activity = await readActivity(installation);
  const now = app.now();
  const passes = ({ key, row }: Session): boolean =>
    (!kind || kindOf(key, row) === kind) && now - (row.updatedAt ?? 0) <= active * MINUTE;
  const selected =
    where === undefined ? installation.sessions : await (await import('../where.ts')).sessionsWhere(app, where);
  const sessions = arrangeSessions(installation, selected.filter(passes), '', sort).slice(0, limit);
  const problems = readingProblems(installation);
  const note = sessions.length > 0 ? undefined : (whyEmpty(installation) ?? t`No session passes the filters.`);

  const titles = await app.titles(sessions);

  function lines(width: number): Line[] {
    app.output.remark(problems.flatMap((problem) => findingLines(problem, width)));
    if (note) return textLines(note);
    const rows = sessions.map((session) => ({
      ...sessionRow(installation, session, now, activity),
      title: titles.of(session),
    }));
    return sessionTable(rows, now, app.output.isTerminal ? width : Infinity);
  }
  return {
    json: { sessions: summariseAll(installation, now, activity, sessions), problems, note },
    lines,
    exitCode: isUnreadable(installation) || app.missedRemote ? EXIT.failed : EXIT.done,
  };
}
