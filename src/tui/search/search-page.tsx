import { type ReactElement, useEffectEvent, useLayoutEffect, useRef, useState } from 'react';
import type { Hit, Query } from '../../inspect/search/hit.ts';
import { type MemoryHit, searchMemory } from '../../inspect/search/memory-search.ts';
import { search } from '../../inspect/search/search.ts';
import { t } from '../../model/language.ts';
import { counted, percent } from '../../model/numbers.ts';
import type { Job } from '../../model/time.ts';
import type { Installation } from '../../storage/installation.ts';
import { wrap } from '../../view/layout.ts';
import { firstSkipped, hitLine, memoryHitLine, memoryTitle, transcriptTitle } from '../../view/search.ts';
import { Lines, Paragraph } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { Pending } from '../components/pending.tsx';
import { ScrollList } from '../components/scroll-list.tsx';
import { useScrollList } from '../components/use-scroll-list.ts';
import { useLoad } from '../hooks/use-load.ts';
import { useInstallation, useSessionFinder } from '../hooks/use-stores.ts';
import type { Action } from '../keys/keymap.ts';
import { useActions, useBack } from '../keys/use-actions.ts';
import { memoryFilePage } from '../memory/memory-page.tsx';
import { usePane, useShell } from '../shell/contexts.ts';
import type { AppScope, KeyGroup } from '../shell/definitions.ts';

const MOST_HITS = 5000;

type Match = Hit | MemoryHit;

const placeOf = (hit: Match | undefined): unknown => hit && ('file' in hit ? hit.file : hit.transcript);

interface Found {
  hits: Match[];
  skipped: string[];
  isComplete?: boolean;
}

export const SEARCH_KEYS: KeyGroup<{ hit?: Match; show(hit: Match): void; ask(): unknown }> = {
  title: t`Search`,
  actions: [
    {
      id: 'open',
      keys: ['enter'],
      label: t`Show the match in History, or in its memory file`,
      hint: t`show`,
      disabledReason: ({ hit }) => (hit ? undefined : t`There is no match.`),
      run: ({ hit, show }) => hit && show(hit),
    },
    {
      id: 'search',
      keys: ['/', 'ctrl+f'],
      label: t`Search for something else`,
      hint: t`new search`,
      run: ({ ask }) => ask(),
    },
  ],
};

/** Text between slashes is a regular expression. */
async function findAll(
  installation: Installation,
  typed: string,
  { now, ...job }: Job & { now: number },
  showSoFar: (found: Found) => void,
): Promise<Found> {
  const pattern = /^\/(.+)\/$/.exec(typed)?.[1];
  const query: Query = { text: pattern ?? typed, isRegex: pattern !== undefined, limit: MOST_HITS };
  let found: Found = { hits: [], skipped: [] };
  const sifting = { ...job, onSkipped: (message: string) => found.skipped.push(message) };
  for await (const batch of search(installation, { ...query, now }, sifting)) {
    found = { ...found, hits: [...found.hits, ...batch] };
    showSoFar(found);
  }
  const inMemory = await searchMemory(installation, { ...query, limit: MOST_HITS - found.hits.length }, sifting);
  return { ...found, hits: [...found.hits, ...inMemory], isComplete: true };
}

/** Hits as they come in. Each new `opening` asks what to search for, over the last search's hits. */
function SearchPage({ opening }: { opening: symbol }): ReactElement {
  const [shell, installation, sessionOf, { width }] = [useShell(), useInstallation(), useSessionFinder(), usePane()];
  const [searches, setSearches] = useState<readonly string[]>([]);
  const typed = searches.at(-1);
  const loaded = useLoad<Found>({
    of: [searches],
    work:
      typed !== undefined &&
      ((job, showSoFar) => findAll(installation, typed, { ...job, now: shell.now() }, showSoFar)),
  });
  const { hits = [], skipped = [], isComplete } = loaded.value ?? {};
  const list = useScrollList({
    items: hits,
    style: 'bar',
    of: searches,
    lines(hit, room, index) {
      const [title, match] =
        'file' in hit
          ? [memoryTitle(hit.file, room), memoryHitLine(hit, room)]
          : [transcriptTitle(hit.transcript, shell.monitor.titles, room), hitLine(hit, room)];
      return placeOf(hit) === placeOf(hits[index - 1]) ? [match] : [title, match];
    },
  });

  async function ask(): Promise<void> {
    const answer = await shell.prompt({
      label: t`search everything`,
      help: t`any case; /pattern/ for a regex${typed === undefined ? '' : t`; esc for the last matches`}`,
      history: searches,
    });
    if (answer?.trim()) setSearches([...searches, answer]);
    else if (typed === undefined) shell.closePage();
  }
  const askedAt = useRef<symbol>(undefined);
  const onShown = useEffectEvent((latest: symbol) => {
    if (askedAt.current !== latest) void ask();
    askedAt.current = latest;
  });
  useLayoutEffect(() => onShown(opening), [opening]);

  function show(hit: Match): void {
    if ('file' in hit) return void shell.open(memoryFilePage(hit.file, hit.line));
    const { transcript, entryId, snippet } = hit;
    shell.select(sessionOf(transcript.sessionKey));
    shell.showInHistory({ transcript, entryId, find: snippet.found.trim() });
  }
  useActions(SEARCH_KEYS.actions, { hit: list.selected, show, ask });
  useBack(loaded.isLoading && loaded.cancel);

  if (typed === undefined) return <Panel />;
  const count = `${hits.length === MOST_HITS ? t`the first ` : ''}${counted(hits.length, 'match', 'matches')}`;
  const state = loaded.isLoading
    ? t`${percent(loaded.progress ?? 0)}, esc stops`
    : !isComplete && !loaded.failure && t`stopped`;
  return (
    <Panel subtitle={[typed, count, state]}>
      <Lines lines={firstSkipped(skipped).flatMap((one) => wrap(one, width))} />
      {hits.length === 0 &&
        (isComplete ? (
          <Paragraph text={t`No transcript, archive or memory file holds that.`} tone="faint" />
        ) : (
          <Pending {...loaded} />
        ))}
      <ScrollList list={list} />
    </Panel>
  );
}

export const OPEN_SEARCH: Action<AppScope> = {
  id: 'search',
  keys: ['ctrl+f'],
  label: t`Search every transcript and memory file`,
  hint: t`search`,
  run: ({ shell }) =>
    shell.open({ title: SEARCH_KEYS.title, element: <SearchPage opening={Symbol()} />, isGeneral: true, isKept: true }),
};
