import { examineOnce } from '../../../doctor/doctor.ts';
import { readSessionRoutes } from '../../../inspect/routes/session-routes.ts';
import { resolveSession } from '../../../inspect/sessions/resolve.ts';
import type { Line } from '../../../view/line.ts';
import { adviceLines, routesHeadLines } from '../../../view/routes/session.ts';
import { SenderTimeline } from '../../../view/routes/timeline.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { senderJson } from './sender-json.ts';

const SHOWN_TURNS = 40;
const SHOWN_SENDERS = 20;

export async function run(app: App, name: string): Promise<Report> {
  const installation = await app.installation();
  const { config } = installation;
  const session = await resolveSession(installation, name);
  const job = { onProgress: app.output.progress('reading') };
  const routes = await readSessionRoutes(
    installation,
    session,
    await examineOnce(installation, app.now(), session, job),
  );
  const { sessionKey, sharing, link, untracedTurns, delivery, turns, advice } = routes;

  function lines(width: number): Line[] {
    const lanes = new SenderTimeline(routes);
    const shown = [...turns.keys()].slice(-SHOWN_TURNS).flatMap((index) => lanes.lines(index, width));
    const sections = [
      routesHeadLines(routes, config, width, SHOWN_SENDERS),
      [...lanes.heading(width), ...shown],
      adviceLines(routes, width),
    ];
    return sections
      .filter(({ length }) => length > 0)
      .flatMap((section, index) => (index ? [[], ...section] : section));
  }
  const json = {
    sessionKey,
    sharing,
    senders: routes.senders.map((sender) => senderJson(sender, config)),
    formerSenders: routes.formerSenders.map(({ id, channel, names }) => ({ id, channel, names })),
    link: link && { name: link.name, verdict: link.verdict },
    untracedTurns,
    delivery,
    exposedReplies: turns.flatMap(({ entryId, at, senderId, exposure }) =>
      exposure ? { entryId, timestamp: at, to: senderId, exposure } : [],
    ),
    remedy: advice && { cause: advice.cause, fix: advice.fix, snippet: advice.snippet, changes: advice.changes },
  };
  return { json, lines };
}
