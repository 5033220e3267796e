import { type HistoryItem, itemJson, pageJson, readHistory } from '../../../inspect/history/history.ts';
import { marksFrom } from '../../../inspect/history/marks.ts';
import { withChannels } from '../../../inspect/routes/channel.ts';
import { resolveTranscript } from '../../../inspect/sessions/resolve.ts';
import { BadInput } from '../../../model/errors.ts';
import type { Fate } from '../../../model/fate.ts';
import type { Session } from '../../../model/session.ts';
import { faint } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

interface Options {
  limit: number;
  follow?: boolean;
  full?: boolean;
}

type Printer = (items: HistoryItem[]) => Promise<void>;

/** Of one text. Laying out megabytes takes minutes, and nobody reads them there. */
const MOST_CHARS = { folded: 50_000, full: 500_000 };

/** What became of the messages from the first of these items on. */
async function fatesOf(app: App, session: Session | undefined, items: readonly HistoryItem[]): Promise<Fate[]> {
  const since = items.find(({ time }) => time !== undefined)?.time;
  if (!session || since === undefined) return [];
  const { traceSession } = await import('../../../inspect/trace/who.ts');
  return (await traceSession(await app.installation(), session, { since, now: app.now() })).fates;
}

async function textPrinter({ output }: App, full: boolean, fates: readonly Fate[]): Promise<Printer> {
  const { itemLines, dayLines, markLines } = await import('../../../view/history.ts');
  const marksAt = marksFrom(fates);
  let previous: HistoryItem | undefined;
  return async (items) => {
    const style = { width: output.width, unfolded: full, mostChars: MOST_CHARS[full ? 'full' : 'folded'] };
    for (const [index, item] of items.entries()) {
      const marks = markLines(marksAt(item, items[index + 1]), style.width);
      await output.lines([...dayLines(item, previous, style.width), ...itemLines(item, style), ...marks]);
      previous = item;
    }
  };
}

function jsonPrinter({ output }: App): Printer {
  return async (items) => {
    for (const item of items) await output.json(itemJson(item), { oneLine: true });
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
    throw new BadInput('cannot-follow', `${transcript.file} no longer grows.`, 'Follow a session by its key.');
  }
  const placed = (items: HistoryItem[]): HistoryItem[] =>
    items.map((item) => withChannels(item, session, catalog.installation.config.settings));
  const read = await readHistory(transcript, catalog.installation.profile, limit);
  const page = { ...read, items: placed(read.items) };
  if (app.flags.json && !follow) return { json: pageJson(transcript, page), lines: () => [] };

  const print = app.flags.json
    ? jsonPrinter(app)
    : await textPrinter(app, full, await fatesOf(app, session, page.items));
  if (!follow && page.items.length === 0) await app.output.lines([[faint(`No messages in ${transcript.file} yet.`)]]);
  if (page.hasOlder && app.output.isTerminal) app.output.remark([[faint('There is more: raise --limit.')]]);
  await print(page.items);
  if (!follow || !session) return undefined;
  return (await import('../../../inspect/history/follower.ts')).followHistory(catalog, session, page.items, (items) =>
    print(placed(items)),
  );
}
