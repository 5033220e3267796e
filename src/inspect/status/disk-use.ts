import fs from 'node:fs';
import path from 'node:path';
import { inSlices } from '../../model/collections.ts';
import { sumOf } from '../../model/numbers.ts';
import type { SessionSource } from '../../model/source.ts';

export const DISK_KINDS = ['live', 'archives', 'trajectories', 'database', 'wal'] as const;
type DiskKind = (typeof DISK_KINDS)[number];

/** Bytes. `live` has the current transcripts and a JSON store. */
export type DiskUse = Record<DiskKind, number>;

export const totalOf = (use: DiskUse): number => sumOf(DISK_KINDS, (kind) => use[kind]);

/** The tables that hold what files of these kinds held before. */
export const TABLE_OF_KIND = {
  live: 'transcript_events',
  archives: 'session_transcript_archives',
  trajectories: 'trajectory_runtime_events',
} as const;

function kindOfFile(name: string): DiskKind {
  if (name.includes('.trajectory')) return 'trajectories';
  return /\.(?:jsonl|json)\.(?!lock$)|\.checkpoint\.|\.zst$/.test(name) ? 'archives' : 'live';
}

/** What cannot be looked at counts as nothing: the store's own problem is reported elsewhere. */
function statOf(file: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

async function addDirectory(use: DiskUse, directory: string, depth: number, signal?: AbortSignal): Promise<void> {
  const names = await fs.promises.readdir(directory).catch(() => []);
  for await (const some of inSlices(names, signal)) {
    for (const name of some) {
      const file = directory + path.sep + name;
      const stats = /\.sqlite(-wal|-shm)?$/.test(name) ? undefined : statOf(file);
      if (stats?.isFile()) use[kindOfFile(name)] += stats.size;
      else if (stats?.isDirectory() && depth > 0) await addDirectory(use, file, depth - 1, signal);
    }
  }
}

const DEEPEST = 4;

/** The files of one agent's sessions. Undefined for a source that has none. */
export async function diskUseOf(source: SessionSource, signal?: AbortSignal): Promise<DiskUse | undefined> {
  const directory = (source.files ?? source.tables)?.directory;
  if (directory === undefined) return undefined;
  const use: DiskUse = { live: 0, archives: 0, trajectories: 0, database: 0, wal: 0 };
  // A store that the config puts elsewhere may lie beside anything.
  if (path.basename(directory) === 'sessions') await addDirectory(use, directory, DEEPEST, signal);
  else if (source.files) await addDirectory(use, directory, 0, signal);
  if (source.tables && fs.existsSync(source.location)) {
    const database = fs.realpathSync(source.location);
    use.database = statOf(database)?.size ?? 0;
    use.wal = statOf(`${database}-wal`)?.size ?? 0;
  }
  return use;
}

export interface StateDiskUse extends DiskUse {
  /** The part of `database` that is each of the other kinds. */
  inDatabase?: Record<keyof typeof TABLE_OF_KIND, number>;
}

export async function measureDisk(sources: readonly SessionSource[]): Promise<StateDiskUse | undefined> {
  let all: StateDiskUse | undefined;
  for (const source of sources) {
    const use = await diskUseOf(source);
    if (!use) continue;
    all ??= { live: 0, archives: 0, trajectories: 0, database: 0, wal: 0 };
    for (const kind of DISK_KINDS) all[kind] += use[kind];
    const sizes = use.database > 0 && (await source.tables?.sizes(Object.values(TABLE_OF_KIND)).catch(() => undefined));
    if (!sizes) continue;
    all.inDatabase ??= { live: 0, archives: 0, trajectories: 0 };
    for (const kind of ['live', 'archives', 'trajectories'] as const)
      all.inDatabase[kind] += sizes.get(TABLE_OF_KIND[kind]) ?? 0;
  }
  return all;
}
