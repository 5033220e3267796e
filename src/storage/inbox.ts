import fs from 'node:fs';
import path from 'node:path';
import { type Inbox, inboxSchema } from '../model/inbox.ts';
import { t } from '../model/language.ts';
import { unlessMissing } from '../model/paths.ts';
import { namesIn } from './files.ts';
import { type LockInfo, readLock } from './locks.ts';

/** Holds a file for each session that has work, and no others, so a look costs the same at any number of sessions. */
export const inboxDirectory = (stateDir: string): string => path.join(stateDir, 'clawscope-inbox');

/** The process that holds `<this>.lock` runs the session. */
export const leaseOf = (inboxFile: string): string => `${inboxFile}.lease`;

export const readLease = (inboxFile: string): LockInfo | undefined => readLock(`${leaseOf(inboxFile)}.lock`);

/** Its process is not getting on with the session, and the system does not say that it has ended. */
export const isSuspended = (lease: LockInfo | undefined): boolean =>
  lease?.isStopped === true || lease?.isSilent === true;

export const isAttended = (lease: LockInfo | undefined): boolean => lease?.ownerAlive === true && !isSuspended(lease);

export const standstillOf = ({ isStopped, isCertain }: LockInfo): string =>
  isStopped ? t`is suspended` : isCertain ? t`stands still` : t`is suspended or gone`;

export function readInbox(file: string): Inbox | 'damaged' | undefined {
  const text = unlessMissing(() => fs.readFileSync(file, 'utf8'));
  try {
    return text === undefined ? undefined : inboxSchema.parse(JSON.parse(text));
  } catch {
    return 'damaged';
  }
}

export function inboxFiles(stateDir: string): string[] {
  const directory = inboxDirectory(stateDir);
  return namesIn(directory).flatMap((name) => (name.endsWith('.json') ? path.join(directory, name) : []));
}

export const readInboxes = (stateDir: string): { file: string; inbox: Inbox | 'damaged' }[] =>
  inboxFiles(stateDir).flatMap((file) => {
    const inbox = readInbox(file);
    return inbox ? { file, inbox } : [];
  });
