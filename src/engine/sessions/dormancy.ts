import fs from 'node:fs';
import path from 'node:path';
import { unlessMissing } from '../../model/paths.ts';
import { dormantAfter, stateOf } from '../../rules/lifecycle.ts';
import { inboxDirectory } from '../../storage/inbox.ts';
import { writeAtomically } from '../../storage/write/files.ts';
import { type Release, tryLock } from '../../storage/write/lock.ts';
import { logEvent } from '../event-log.ts';
import type { Writer } from './writer.ts';

/** A directory that comes back after months would otherwise fill the log with old news. */
const MOST_AT_ONCE = 100;

/**
 * Logs the sessions that have gone dormant since the last look, by any process. There is no daemon, so the event
 * may come late: `since` says when it happened.
 */
export function logDormancy(writer: Writer, isBusy: (key: string) => boolean): void {
  const { paths, config, sessions, detection } = writer.installation();
  const directory = inboxDirectory(paths.stateDir);
  if (detection.owner !== 'native' || !fs.existsSync(directory)) return;
  const file = path.join(directory, 'dormant-until');
  const loggedUntil = (): number => Number(unlessMissing(() => fs.readFileSync(file, 'utf8'))) || 0;
  let release: Release | undefined;
  try {
    const until = loggedUntil();
    // Newest first, so a look costs little however many sessions have long been asleep.
    const logged = sessions.findIndex(({ row }) => (row.updatedAt ?? 0) <= until);
    const asleep = sessions
      .slice(0, logged < 0 ? undefined : logged)
      .filter(({ key, row }) => stateOf(row, config.settings, writer.now(), isBusy(key)) === 'dormant');
    release = asleep.length > 0 ? tryLock(file) : undefined;
    if (!release || loggedUntil() !== until) return;
    writeAtomically(file, `${asleep[0]?.row.updatedAt}\n`);
    for (const { key, row } of asleep.slice(0, MOST_AT_ONCE).reverse()) {
      const since = new Date((row.updatedAt ?? 0) + dormantAfter(config.settings)).toISOString();
      logEvent(writer, 'session.dormant', key, undefined, { since });
    }
  } catch {
    // As with the log itself, failing here must not cost a message.
  } finally {
    release?.();
  }
}
