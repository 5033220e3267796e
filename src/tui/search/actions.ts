import type { Action, PaneDefinition, Shell } from '../shell/pane.ts';
import { SearchResults } from './results.ts';

const resultsByShell = new WeakMap<Shell, SearchResults>();

function resultsOf(shell: Shell): SearchResults {
  const results = resultsByShell.get(shell) ?? new SearchResults(shell);
  resultsByShell.set(shell, results);
  return results;
}

export const SEARCH_PANE: PaneDefinition<SearchResults> = {
  id: 'search',
  title: 'Search',
  create: resultsOf,
  actions: [
    {
      id: 'open',
      keys: ['enter'],
      label: 'Show the match in History',
      hint: 'show',
      disabledReason: ({ selected }) => (selected ? undefined : 'There is no match.'),
      run: (results) => results.showSelected(),
    },
    {
      id: 'search',
      keys: ['/', 'ctrl+f'],
      label: 'Search for something else',
      hint: 'new search',
      run: async (results) => void (await results.ask()),
    },
  ],
};

async function openSearch(shell: Shell): Promise<void> {
  const results = resultsOf(shell);
  if (results.hasSearched || (await results.ask())) shell.open(SEARCH_PANE);
}

export const SEARCH_ACTIONS: readonly Action<Shell>[] = [
  {
    id: 'search',
    keys: ['ctrl+f'],
    label: 'Search every transcript, or go back to the matches',
    hint: 'search',
    run: openSearch,
  },
];
