import fs from 'node:fs';
import { systemCode } from '../model/errors.ts';
import { unlessMissing } from '../model/paths.ts';

export const NEWLINE = 0x0a;

export const namesIn = (directory: string): string[] => unlessMissing(() => fs.readdirSync(directory)) ?? [];

/** Changes whenever the file is written, replaced, removed or has its permissions changed. */
export function fileVersion(file: string): string {
  try {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : 'missing';
  } catch (error) {
    return systemCode(error) ?? 'unreadable';
  }
}

/** Without O_NONBLOCK, opening a named pipe would wait forever. */
export const openToRead = (file: string): number | undefined =>
  unlessMissing(() => fs.openSync(file, fs.constants.O_RDONLY | (fs.constants.O_NONBLOCK ?? 0)));

/** Drops a byte order mark, and marks invalid bytes. */
export const decode = (bytes: Uint8Array): string => decoder.decode(bytes);
const decoder = new TextDecoder();
