import fs from 'node:fs';
import path from 'node:path';
import { systemCode } from './errors.ts';

/** Where a path leads, in the stored spelling, even if its last parts do not exist yet. */
function realPath(file: string): string {
  return (
    unlessMissing(() => fs.realpathSync.native(file)) ?? path.join(realPath(path.dirname(file)), path.basename(file))
  );
}

export function isInside(root: string, file: string): boolean {
  const route = path.relative(realPath(root), realPath(file));
  return route.split(path.sep)[0] !== '..' && !path.isAbsolute(route);
}

const isMissing = (error: unknown): boolean => ['ENOENT', 'ENOTDIR'].includes(systemCode(error) ?? '');

/** Runs `read`, taking a missing file for an answer and any other failure for an error. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** Temporary directories are shared: what belongs to someone else may be unreadable, and is no evidence. */
export function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
