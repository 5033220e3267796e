import { addressOf } from '../../../inspect/routes/senders.ts';
import {
  assertAccepted,
  configAsWritten,
  mapRoutes,
  readDirectSenders,
  snippetOf,
} from '../../../inspect/routes/what-if.ts';
import { t } from '../../../model/language.ts';
import { wrap } from '../../../view/layout.ts';
import { type Line, line, textLines } from '../../../view/line.ts';
import { diagramOf } from '../../../view/routes/diagram.ts';
import { changeLines, changeSummary } from '../../../view/routes/what-if.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { senderJson } from './sender-json.ts';

export async function run(app: App): Promise<Report> {
  await app.requireFiles();
  const installation = await app.installation();
  const { config, options } = installation;
  assertAccepted(config);
  const before = configAsWritten(installation);
  const sessionSenders = await readDirectSenders(installation, before, {
    onProgress: app.output.progress('reading'),
  });
  const map = await mapRoutes(installation, sessionSenders, { before, after: config });
  const snippet = options.overlays?.length ? snippetOf(options.overlays) : undefined;

  function lines(width: number): Line[] {
    if (map.routes.length === 0) return textLines(t`No sender of a direct message is known yet.`);
    if (snippet === undefined) return diagramOf(map.routes, config).flatMap((fan) => fan(width, Infinity));
    const changes = map.changes.flatMap((change) => changeLines(change, width));
    return [...wrap(line(changeSummary(map)), width), ...changes, [], ...textLines(snippet, 'code')];
  }
  const json = {
    routes: map.routes.map((one) => ({ ...senderJson(one, config), sessionKeyBefore: one.sessionKeyBefore })),
    changes: map.changes.map((change) => ({ ...change, senders: change.senders.map(addressOf) })),
    snippet,
  };
  return { json, lines };
}
