import { sightOf } from '../../../inspect/context/seen.ts';
import { withDividersInPlace } from '../../../inspect/history/dividers.ts';
import { type HistoryItem, itemJson, pageJson, readHistory } from '../../../inspect/history/history.ts';
import { marksFrom } from '../../../inspect/history/marks.ts';
import { withChannels } from '../../../inspect/routes/channel.ts';
import { resolveTranscript } from '../../../inspect/sessions/resolve.ts';
import { BadInput } from '../../../model/errors.ts';
import type { Fate } from '../../../model/fate.ts';
import { t } from '../../../model/language.ts';
import type { Session } from '../../../model/session.ts';
import type { Sight } from '../../../model/sighting.ts';
import { transcriptOf } from '../../../storage/installation.ts';
import { faint } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

interface Options {
  limit: number;
  follow?: boolean;
  full?: boolean;
}

type Printer = (items: HistoryItem[], sight: Sight) => Promise<void>;

/** Of one text. Laying out megabytes takes minutes, and nobody reads them there. */
const MOST_CHARS = { folded: 50_000, full: 500_000 };

/** What became of the messages from the first of these items on. */
async function fatesOf(app: App, session: Session | undefined, items: readonly HistoryItem[]): Promise<Fate[]> {
  const since = items.find(({ time }) => time !== undefined)?.time;
  if (!session || since === undefined) return [];
  const { traceSession } = await import('../../../inspect/trace/who.ts');
  return (await traceSession(await app.installation(), session, { since, now: app.now() })).fates;
}

async function textPrinter(app: App, full: boolean, fates: readonly Fate[], sessionKey?: string): Promise<Printer> {
  const { output } = app;
  const { itemLines, dayLines, markLines } = await import('../../../view/history.ts');
  const { profile } = await app.installation();
  const marksAt = marksFrom(fates);
  let previous: HistoryItem | undefined;
  return async (stored, sight) => {
    const style = {
      width: output.width,
      unfolded: full,
      mostChars: MOST_CHARS[full ? 'full' : 'folded'],
      sight,
      sessionKey,
    };
    const { items, dividers } = withDividersInPlace(stored, profile.pruning);
    for (const item of items) {
      const divider = dividers.get(item);
      const marks = markLines(marksAt(item, stored[stored.indexOf(item) + 1]), style.width);
      await output.lines([
        ...(divider ? [] : dayLines(item, previous, style.width)),
        ...itemLines(item, { ...style, divider }),
        ...marks,
      ]);
      if (!divider) previous = item;
    }
  };
}

function jsonPrinter({ output }: App): Printer {
  return async (items, sight) => {
    for (const item of items) await output.json(itemJson(item, sight), { oneLine: true });
  };
}

export async function run(
  app: App,
  name: string,
  { limit, follow, full = false }: Options,
): Promise<Report | undefined> {
  const catalog = await app.catalog();
  const { session, transcript } = await resolveTranscript(catalog.installation, name);
  if (follow && !session) {
    throw new BadInput('cannot-follow', t`${transcript.file} no longer grows.`, t`Follow a session by its key.`);
  }
  const placed = (items: HistoryItem[]): HistoryItem[] =>
    items.map((item) => withChannels(item, session, catalog.installation.config.settings));
  const read = await readHistory(transcript, catalog.installation.profile, limit);
  const page = { ...read, items: placed(read.items) };
  const sightOn = (items: HistoryItem[]): Promise<Sight> => {
    const { installation } = catalog;
    const owner = installation.sessions.find(({ key }) => key === transcript.sessionKey);
    const current = session && owner ? transcriptOf(installation, owner) : transcript;
    return sightOf(installation, owner, current, { now: app.now(), since: items[0]?.time });
  };
  const sight = await sightOn(page.items);
  if (app.flags.json && !follow) return { json: pageJson(transcript, page, sight), lines: () => [] };

  const print = app.flags.json
    ? jsonPrinter(app)
    : await textPrinter(app, full, await fatesOf(app, session, page.items), session?.key);
  if (!follow && page.items.length === 0) await app.output.lines([[faint(t`No messages in ${transcript.file} yet.`)]]);
  if (page.hasOlder && app.output.isTerminal) app.output.remark([[faint(t`There is more: raise --limit.`)]]);
  await print(page.items, sight);
  if (!follow || !session) return undefined;
  return (await import('../../../inspect/history/follower.ts')).followHistory(
    catalog,
    session,
    page.items,
    async (items) => print(placed(items), await sightOn(items)),
  );
}
