import { readActivity } from '../../../inspect/activity.ts';
import { summarise, whyEmpty } from '../../../inspect/summary.ts';
import type { SessionKind } from '../../../model/session.ts';
import { MINUTE } from '../../../model/time.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

interface Options {
  kind?: SessionKind;
  active?: number;
  limit?: number;
}

export async function run(app: App, { kind, active = Infinity, limit }: Options): Promise<Report> {
  const installation = await app.installation();
  const now = app.now();
  const running = new Set(
    (await readActivity(installation)).sessions.flatMap(({ key, running }) => (running ? key : [])),
  );
  const sessions = installation.sessions
    .map((session) => summarise(installation, session, now, running.has(session.key)))
    .filter((session) => (!kind || session.kind === kind) && now - (session.updatedAt ?? 0) <= active * MINUTE)
    .slice(0, limit);
  const empty = sessions.length > 0 ? undefined : (whyEmpty(installation) ?? 'No session passes the filters.');
  return { json: { sessions, problems: installation.problems, note: empty }, lines: () => [] };
}
