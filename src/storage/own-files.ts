import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { userStateDirectory } from '../config/platform.ts';
import type { Installation } from './installation.ts';
import { NATIVE_MARKER } from './layout.ts';

/** Nothing of clawscope's belongs in OpenClaw's directory, so what it keeps about one is among the user's own state. */
export function userStateFile({ paths, options }: Installation, name: string, subject: string): string {
  const { name: stem, ext } = path.parse(name);
  return path.join(
    userStateDirectory(options.env, paths.home),
    `${stem}-${createHash('sha256').update(subject).digest('hex').slice(0, 16)}${ext}`,
  );
}

/** The record of every write. Only the marker counts: OpenClaw's directory looks native once its store is lost. */
export function writeRecordFile(installation: Installation): string {
  const { paths, options } = installation;
  return !options.remote && fs.existsSync(path.join(paths.stateDir, NATIVE_MARKER))
    ? path.join(paths.stateDir, 'logs', 'writes.log')
    : userStateFile(installation, 'writes.log', options.remote?.source.location ?? paths.stateDir);
}
