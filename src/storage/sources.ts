import fs from 'node:fs';
import path from 'node:path';
import type { Paths } from '../config/discovery.ts';
import type { Settings } from '../config/schema.ts';
import { fold, isRecord } from '../model/lenient.ts';
import { isAtLeast } from '../model/release.ts';
import type { ListScope, SessionSource } from '../model/source.ts';
import { fileVersion } from './files.ts';
import { JsonlSource } from './jsonl/source.ts';
import { agentStores } from './layout.ts';
import { archivesOf, databaseFor, databaseVersion } from './sqlite/places.ts';

const FIRST_DATABASE_RELEASE = '2026.8';
/** Of the shared database, in that release. */
const FIRST_SHARED_SCHEMA = 15;

/** How the database looked when a source was chosen. One that is just being created looks damaged, or not in use. */
const chosenAt = new WeakMap<SessionSource, string>();
/** Databases in which sessions were found. That choice stands. */
const confirmed = new WeakSet<SessionSource>();

/** The scope with every key that its names may stand for. */
function withKeys(scope: ListScope | undefined, paths: Paths, settings: Settings): ListScope | undefined {
  if (typeof scope !== 'object' || !('about' in scope)) return scope;
  const agents = agentStores(paths, settings).map(({ agentId }) => fold(agentId));
  const about = scope.about.flatMap((name) => {
    const endings = [fold(name), ...(fold(name) === 'main' ? [fold(settings.session?.mainKey)] : [])];
    const keys = agents.flatMap((agentId) => endings.map((ending) => `agent:${agentId}:${ending}`));
    return [name, fold(name), `agent:${fold(name).replace('/', ':')}`, ...keys];
  });
  return { about };
}

const sharedDatabaseIn = (stateDir: string): string => path.join(stateDir, 'state', 'openclaw.sqlite');

/** Whether the release that wrote the shared database keeps sessions in SQLite. A new gateway leaves no other sign. */
async function isOfDatabaseRelease(shared: string): Promise<boolean> {
  if (!fs.existsSync(shared)) return false;
  const database = new (await import('./sqlite/database.ts')).Database(shared);
  try {
    return database.schema() >= FIRST_SHARED_SCHEMA || database.movedTo() !== undefined;
  } catch {
    return false;
  } finally {
    database.close();
  }
}

/** The source for a database, unless the sessions are in the JSON store after all. */
async function openDatabase(
  agentId: string,
  store: string,
  { stateDir }: Paths,
  { meta }: Settings,
  scope?: ListScope,
): Promise<SessionSource | undefined> {
  const database = databaseFor(store, agentId);
  const hasJsonStore = store !== database && fs.existsSync(store);
  const isExpected =
    store === database || (isRecord(meta) && isAtLeast(String(meta.lastTouchedVersion), FIRST_DATABASE_RELEASE));
  const shared = sharedDatabaseIn(stateDir);
  if (!fs.existsSync(database) && (hasJsonStore || !(isExpected || (await isOfDatabaseRelease(shared)))))
    return undefined;

  const { SqliteSource } = await import('./sqlite/source.ts');
  const source = new SqliteSource(agentId, { database, shared, archives: archivesOf(database) }, scope);
  const isTheStore = {
    present: true,
    // A leftover sessions.json must not stand in for a damaged database: OpenClaw no longer reads it.
    unreadable: isExpected || !hasJsonStore,
    lost: isExpected || !hasJsonStore,
    moved: true,
    unversioned: isExpected && !hasJsonStore,
    absent: false,
  };
  const table = source.sessionTable();
  if (table === 'present') confirmed.add(source);
  if (isTheStore[table]) return source;
  source.close();
  return undefined;
}

/** One source for each store. Those in `open` are reused, so that they keep their caches and connections. */
export async function openSources(
  paths: Paths,
  settings: Settings,
  open: readonly SessionSource[],
  scope?: ListScope,
): Promise<SessionSource[]> {
  const sources = new Map<string, SessionSource>();
  for (const { agentId, store } of agentStores(paths, settings)) {
    const database = databaseFor(store, agentId);
    if (sources.has(database)) continue;
    const known = open.find(({ location }) => location === database || location === store);
    const isConfirmed = known && confirmed.has(known);
    const version = isConfirmed ? '' : `${databaseVersion(database)} ${fileVersion(sharedDatabaseIn(paths.stateDir))}`;
    const isSettled = known && (isConfirmed || chosenAt.get(known) === version);
    const found = isSettled
      ? known
      : await openDatabase(agentId, store, paths, settings, withKeys(scope, paths, settings));
    const source = found ?? (known instanceof JsonlSource ? known : new JsonlSource(agentId, store));
    chosenAt.set(source, version);
    if (![...sources.values()].some(({ location }) => location === source.location)) sources.set(database, source);
  }
  return [...sources.values()];
}
