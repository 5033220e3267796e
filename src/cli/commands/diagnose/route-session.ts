import { examineOnce } from '../../../inspect/doctor/doctor.ts';
import { resolveSession } from '../../../inspect/resolve.ts';
import { readSessionRoutes } from '../../../inspect/routes/session-routes.ts';
import type { Line } from '../../../view/line.ts';
import { SenderLanes } from '../../../view/routes/lanes.ts';
import { remedyLines, routesHeadLines } from '../../../view/routes/session.ts';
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
  const { sessionKey, sharing, link, untracedTurns, delivery, turns, remedy } = routes;

  function lines(width: number): Line[] {
    const lanes = new SenderLanes(routes);
    const shown = [...turns.keys()].slice(-SHOWN_TURNS).flatMap((index) => lanes.lines(index, width));
    const sections = [
      routesHeadLines(routes, config, width, SHOWN_SENDERS),
      [...lanes.heading(width), ...shown],
      remedyLines(routes, width),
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
    remedy: remedy && { cause: remedy.cause, fix: remedy.fix, snippet: remedy.snippet, changes: remedy.changes },
  };
  return { json, lines };
}
