import fs from 'node:fs';
import type { Finding } from '../model/finding.ts';
import { t } from '../model/language.ts';
import { counted } from '../model/numbers.ts';
import { isAtLeast } from '../model/release.ts';
import type { Listing, SessionSource } from '../model/source.ts';
import { JsonlSource } from './jsonl/source.ts';

const FIRST_RELEASE_THAT_REFUSES = '2026.8.1';

/** Kept for their listings, which are read again only when the file changes. */
const leftovers = new WeakMap<SessionSource, SessionSource>();

function jsonStoreOf(source: SessionSource, release: unknown): SessionSource | undefined {
  if (source.files) return isAtLeast(String(release), FIRST_RELEASE_THAT_REFUSES) ? source : undefined;
  const file = source.tables?.replaces;
  if (file === undefined || !fs.existsSync(file)) return undefined;
  const leftover = leftovers.get(source) ?? new JsonlSource(source.agentId, file);
  leftovers.set(source, leftover);
  return leftover;
}

/** A sessions.json with rows that an upgrade should have moved into the database. `release` wrote the config. */
export async function findUnmigrated(
  source: SessionSource,
  { problems }: Listing,
  release: unknown,
): Promise<Finding[]> {
  const store = jsonStoreOf(source, release);
  // A database that cannot be read is reported as that.
  if (!store || problems.some(({ severity, sessionKey }) => severity === 'error' && !sessionKey)) return [];
  const { sessions } = await store.list();
  const left = sessions.filter(({ row }) => row.sessionId && !source.tables?.holds(row.sessionId));
  if (left.length === 0) return [];
  return [
    {
      code: 'unmigrated-store',
      severity: 'error',
      message: t`The upgrade left ${counted(left.length, 'session')} of agent ${source.agentId} in ${store.location}, not imported into its database. The gateway will not start until then. The history is not lost.`,
      fix: t`With the gateway stopped, run: openclaw doctor --session-sqlite import --session-sqlite-all-agents`,
      file: store.location,
    },
  ];
}
