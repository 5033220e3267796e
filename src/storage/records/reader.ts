import fs from 'node:fs';
import path from 'node:path';
import { asFailure } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { noRecords, type Records } from '../../model/records.ts';
import { fileVersion } from '../files.ts';
import { type Installation, servedBy } from '../installation.ts';
import { databaseVersion } from '../sqlite/places.ts';
import {
  jobsFile,
  readApproved,
  readConfigChanges,
  readDropped,
  readJobs,
  readPairingRequests,
  recordFiles,
} from './files.ts';

const sharedDatabase = ({ paths }: Installation): string => path.join(paths.stateDir, 'state', 'openclaw.sqlite');

/** The driver is loaded only where there is something for it to open. */
async function database(installation: Installation): Promise<typeof import('./database.ts') | undefined> {
  return installation.can.readFiles && fs.existsSync(sharedDatabase(installation))
    ? import('./database.ts')
    : undefined;
}

export const recordsVersion = (installation: Installation): string =>
  [databaseVersion(sharedDatabase(installation)), ...recordFiles(installation.paths.stateDir).map(fileVersion)].join();

/** Reads again only when a file has changed. It may give more than was asked for. */
export class RecordReader {
  private known?: { version: string; since: number; records: Records };

  async read(installation: Installation, since: number): Promise<Records> {
    const { stateDir } = installation.paths;
    const file = sharedDatabase(installation);
    if (!installation.can.readFiles) return servedBy(installation).records(since);
    try {
      const version = recordsVersion(installation);
      if (this.known?.version === version && this.known.since <= since) return this.known.records;
      const stored = (await database(installation))?.queryRecords(file, since) ?? noRecords(jobsFile(stateDir));
      const records = {
        ...stored,
        arrivals: [...stored.arrivals, ...readDropped(stateDir, since)],
        pairingRequests: [...stored.pairingRequests, ...readPairingRequests(stateDir)],
        configChanges: [...readConfigChanges(stateDir), ...stored.configChanges],
        jobs: stored.jobs.length > 0 ? stored.jobs : readJobs(stateDir),
      };
      this.known = { version, since, records };
      return records;
    } catch (error) {
      // What was stuck is not mended by a lock.
      const unread = [{ what: t`the gateway's queues and cron jobs`, why: asFailure(error, file).message }];
      return { ...(this.known?.records ?? noRecords(file)), isRead: false, unread };
    }
  }
}

/** The release that last opened the shared database, if that can be read. */
export const sharedRelease = (installation: Installation): Promise<string | undefined> =>
  database(installation)
    .then((shared) => shared?.queryRelease(sharedDatabase(installation)))
    .catch(() => undefined);

/** The senders whose pairing request was approved. Undefined if that cannot be read. */
export async function approvedSenders(
  installation: Installation,
  channel: string,
  account: string,
): Promise<string[] | undefined> {
  if (!installation.can.readFiles) return undefined;
  try {
    const shared = await database(installation);
    const stored = shared ? shared.queryApproved(sharedDatabase(installation), channel, account) : [];
    return stored && [...stored, ...readApproved(installation.paths.stateDir, channel, account)];
  } catch {
    return undefined;
  }
}
