import { type HistoryItem, itemJson, pageJson, readHistory } from '../../../inspect/history/history.ts';
import { withChannels } from '../../../inspect/routes/channel.ts';
import { resolveTranscript } from '../../../inspect/sessions/resolve.ts';
import { BadInput } from '../../../model/errors.ts';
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

async function textPrinter({ output }: App, full: boolean): Promise<Printer> {
  const { itemLines, dayLines } = await import('../../../view/history.ts');
  let previous: HistoryItem | undefined;
  return async (items) => {
    const style = { width: output.width, unfolded: full, mostChars: MOST_CHARS[full ? 'full' : 'folded'] };
    for (const item of items) {
      await output.lines([...dayLines(item, previous, style.width), ...itemLines(item, style)]);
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

  const print = app.flags.json ? jsonPrinter(app) : await textPrinter(app, full);
  if (!follow && page.items.length === 0) await app.output.lines([[faint(`No messages in ${transcript.file} yet.`)]]);
  if (page.hasOlder && app.output.isTerminal) app.output.remark([[faint('There is more: raise --limit.')]]);
  await print(page.items);
  if (!follow || !session) return undefined;
  return (await import('../../../inspect/history/follower.ts')).followHistory(catalog, session, page.items, (items) =>
    print(placed(items)),
  );
}
