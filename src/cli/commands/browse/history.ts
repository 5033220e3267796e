import { type HistoryItem, itemJson, readHistory } from '../../../inspect/history.ts';
import { resolveTranscript } from '../../../inspect/resolve.ts';
import { BadInput } from '../../../model/errors.ts';
import { faint, type Line, line } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

interface Options {
  limit: number;
  follow?: boolean;
  full?: boolean;
}

export async function run(
  app: App,
  name: string,
  { limit, follow, full = false }: Options,
): Promise<Report | undefined> {
  const catalog = await app.catalog();
  const { session, transcript } = await resolveTranscript(catalog.installation, name);
  const { items, hasOlder } = await readHistory(transcript, catalog.installation.profile, limit);

  async function linesOf(some: HistoryItem[]): Promise<Line[]> {
    const { itemLines, dayLines } = await import('../../../view/history.ts');
    const style = { width: app.output.width, unfolded: full, mostChars: Infinity };
    return some.flatMap((item, index) => [
      ...dayLines(item, some[index - 1] ?? (some === items ? undefined : item), style.width),
      ...itemLines(item, style),
    ]);
  }

  if (!follow) {
    const { sessionId, file } = transcript;
    const damaged = items
      .filter(({ kind }) => kind === 'damage')
      .map(({ position, damage }) => ({ file, position, cause: damage }));
    const messages = items.filter(({ kind }) => kind !== 'damage').map(itemJson);
    return {
      json: { sessionKey: session?.key ?? transcript.sessionKey ?? null, sessionId, messages, hasOlder, damaged },
      lines: () => (items.length > 0 ? linesOf(items) : [line(faint(`No messages in ${file} yet.`))]),
    };
  }

  if (!session)
    throw new BadInput('cannot-follow', `${transcript.file} no longer grows.`, 'Follow a session by its key.');
  const print = async (some: HistoryItem[]): Promise<void> => {
    if (!app.flags.json) return app.output.lines(await linesOf(some));
    for (const item of some) await app.output.json(itemJson(item), { oneLine: true });
  };
  await print(items);
  return (await import('../../../inspect/history-follower.ts')).followHistory(catalog, session, items, print);
}
