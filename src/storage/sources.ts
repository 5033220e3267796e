import type { Paths } from '../config/discovery.ts';
import type { Settings } from '../config/schema.ts';
import type { SessionSource } from '../model/source.ts';
import { JsonlSource } from './jsonl/source.ts';
import { agentStores } from './layout.ts';

/** One source for each store. Those in `open` are reused, so that they keep their caches and connections. */
export async function openSources(
  paths: Paths,
  settings: Settings,
  open: readonly SessionSource[],
): Promise<SessionSource[]> {
  const sources = new Map<string, SessionSource>();
  for (const { agentId, store } of agentStores(paths, settings)) {
    if (sources.has(store)) continue;
    sources.set(store, open.find(({ location }) => location === store) ?? new JsonlSource(agentId, store));
  }
  return [...sources.values()];
}
