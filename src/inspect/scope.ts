import type { ListScope } from '../model/source.ts';
import { type Installation, type InstallationOptions, openInstallation } from '../storage/installation.ts';
import { findSession } from './resolve.ts';

/** `one`: those about a command's first argument. `outlines`: only each key, with its id and time. */
export type RowsNeeded = 'one' | 'outlines';

/** A key, whole or as lists shorten it, or a session id. Any other name has to be compared with every row. */
export const isWholeName = (name: string): boolean =>
  /^main$|[:/]|^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(name);

/** Where a name turns out to be only a part of one, or an archive's, every row is read after all. */
export async function openInScope(options: InstallationOptions, scope?: ListScope): Promise<Installation> {
  const narrow = await openInstallation({ ...options, scope });
  const isEnough = typeof scope !== 'object' || scope.about.every((name) => findSession(narrow, name));
  return isEnough ? narrow : openInstallation(options, narrow);
}
