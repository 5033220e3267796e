import fs from 'node:fs';
import path from 'node:path';
import { fileVersion } from '../files.ts';

const USUAL_STORE = /^(.*[\\/]agents[\\/][^\\/]+)[\\/]sessions[\\/]sessions\.json$/;
const USUAL_NAME = 'openclaw-agent.sqlite';

/** The database that takes the place of an agent's sessions.json. */
export function databaseFor(store: string, agentId: string): string {
  if (store.endsWith('.sqlite')) return store;
  const agentDirectory = USUAL_STORE.exec(store)?.[1];
  if (agentDirectory) return path.join(agentDirectory, 'agent', USUAL_NAME);
  const { dir, base, name } = path.parse(store);
  const stem = path.join(dir, base === 'sessions.json' ? path.parse(USUAL_NAME).name : name);
  // Where agents share a path, all but one have their id in the name.
  const own = `${stem}.${agentId}.sqlite`;
  return fs.existsSync(own) ? own : `${stem}.sqlite`;
}

/** Where a database's deleted sessions and cold storage are. */
export function archivesOf(database: string): string {
  const directory = path.dirname(database);
  return path.basename(directory) === 'agent' ? path.join(directory, '..', 'sessions') : directory;
}

/** SQLite keeps its side files beside the target of a symbolic link. */
export function linkTarget(file: string): string {
  try {
    return fs.realpathSync.native(file);
  } catch {
    // Opening it meets the same error, and reports it.
    return file;
  }
}

/** Differs after a commit, which touches only the log until a checkpoint. Needs no driver. */
export function databaseVersion(file: string): string {
  const target = linkTarget(file);
  return `${fileVersion(target)} ${fileVersion(`${target}-wal`)}`;
}
