import fs from 'node:fs';
import * as z from 'zod';
import { lenient, number } from '../model/lenient.ts';
import { unlessMissing } from './files.ts';
import { isAlive } from './processes.ts';

const payloadSchema = z.looseObject({
  pid: number,
  createdAt: lenient(z.union([z.string(), z.number()])),
  starttime: number,
});

export interface LockInfo {
  file: string;
  pid?: number;
  createdAt: number;
  /** Undefined when the lock does not say who holds it. */
  ownerAlive?: boolean;
}

function parsePayload(json: string): z.infer<typeof payloadSchema> {
  try {
    return payloadSchema.parse(JSON.parse(json));
  } catch {
    return {};
  }
}

/** Reads a `.lock` file in OpenClaw's format. One with an unreadable payload goes by its file time. */
export function readLock(file: string): LockInfo | undefined {
  return unlessMissing(() => {
    const { pid, createdAt, starttime } = parsePayload(fs.readFileSync(file, 'utf8'));
    return {
      file,
      pid,
      createdAt: new Date(createdAt ?? '').getTime() || fs.statSync(file).mtimeMs,
      ownerAlive: pid === undefined ? undefined : isAlive(pid, starttime),
    };
  });
}
