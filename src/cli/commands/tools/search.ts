import type { Hit } from '../../../inspect/search/hit.ts';
import { type MemoryHit, memoryHitJson, searchMemory } from '../../../inspect/search/memory-search.ts';
import { matchesJson, search } from '../../../inspect/search/search.ts';
import { whyEmpty } from '../../../inspect/sessions/why-empty.ts';
import { groupedBy } from '../../../model/collections.ts';
import { t } from '../../../model/language.ts';
import { counted } from '../../../model/numbers.ts';
import { faint, line } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

interface Options {
  regex?: boolean;
  limit?: number;
}

/** Given how many matches the transcripts have had. */
type MemorySearch = (found: number) => Promise<MemoryHit[]>;

async function print(
  app: App,
  batches: AsyncIterable<Hit[]>,
  inMemory: MemorySearch,
  skipped: string[],
  note?: string,
): Promise<void> {
  const { output } = app;
  const titles = await app.titles();
  const { hitLine, memoryHitLine, memoryTitle, skippedLine, transcriptTitle } = await import('../../../view/search.ts');
  const width = output.isTerminal ? output.width : Infinity;
  let [count, last]: [number, Hit?] = [0];
  for await (const hits of batches) {
    const [first] = hits;
    const title =
      first && first.transcript !== last?.transcript ? [transcriptTitle(first.transcript, titles, width)] : [];
    await output.lines([...title, ...hits.map((hit) => line('  ', hitLine(hit, width - 2)))]);
    [count, last] = [count + hits.length, first];
  }
  for (const [file, hits] of groupedBy(await inMemory(count), (hit) => hit.file)) {
    await output.lines([memoryTitle(file, width), ...hits.map((hit) => line('  ', memoryHitLine(hit, width - 2)))]);
    count += hits.length;
  }
  const tally = count === 0 || output.isTerminal ? [[faint(t`${counted(count, 'match', 'matches')}.`)]] : [];
  output.remark([...skipped.map(skippedLine), ...tally, ...(count === 0 && note ? [line(note)] : [])]);
}

export async function run(app: App, text: string, { regex = false, limit }: Options): Promise<Report | undefined> {
  const skipped: string[] = [];
  const job = { onProgress: app.output.progress('searching'), onSkipped: (message: string) => skipped.push(message) };
  const installation = await app.installation();
  const note = whyEmpty(installation);
  const batches = search(installation, { text, isRegex: regex, limit, now: app.now() }, job);
  const inMemory: MemorySearch = (found) =>
    searchMemory(installation, { text, isRegex: regex, limit: limit && limit - found }, job);
  if (!app.flags.json) return void (await print(app, batches, inMemory, skipped, note));
  const matches = await matchesJson(batches);
  return {
    json: { matches: matches.concat((await inMemory(matches.length)).map(memoryHitJson)), skipped, note },
    lines: () => [],
  };
}
