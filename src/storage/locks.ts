import fs from 'node:fs';
import * as z from 'zod';
import { lenient, number, text } from '../model/lenient.ts';
import { unlessMissing } from '../model/paths.ts';
import { SECOND } from '../model/time.ts';
import { ownPidSpace, processState } from './processes.ts';

/** clawscope touches each lock that it holds this often, so that even a process that cannot see it knows that it runs. */
export const BEAT_MS = SECOND;
export const SILENT_MS = 10 * BEAT_MS;

const payloadSchema = z.looseObject({
  pid: number,
  createdAt: lenient(z.union([z.string(), z.number()])),
  starttime: number,
  pidSpace: text,
});

export interface LockInfo {
  file: string;
  /** As written. No two of clawscope's locks have the same. */
  text: string;
  pid?: number;
  createdAt: number;
  /** Undefined when the lock does not say who holds it. */
  ownerAlive?: boolean;
  /** `ownerAlive` is the system's word. Otherwise it goes by the beat, as the pid may mean another process. */
  isCertain?: boolean;
  /** When the owner last touched it. OpenClaw never does. */
  beatAt?: number;
  /** By this machine's clock, the beat has stopped. */
  isSilent?: boolean;
  /** The system says that the owner is suspended. */
  isStopped?: boolean;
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
    const text = fs.readFileSync(file, 'utf8');
    const { pid, createdAt, starttime, pidSpace } = parsePayload(text);
    const { mtimeMs } = fs.statSync(file);
    const lock = { file, text, pid, createdAt: new Date(createdAt ?? '').getTime() || mtimeMs };
    if (pid === undefined) return lock;
    const isHere = (pidSpace ?? ownPidSpace()) === ownPidSpace();
    const owner = isHere ? processState(pid, starttime) : undefined;
    if (isHere && !owner) return { ...lock, ownerAlive: false, isCertain: true };
    const beatAt = pidSpace === undefined ? undefined : mtimeMs;
    const isSilent = beatAt !== undefined && Math.abs(Date.now() - beatAt) > SILENT_MS;
    const isCertain = beatAt === undefined || (starttime !== undefined && owner?.startTime === starttime);
    return {
      ...lock,
      ownerAlive: isCertain || !isSilent,
      isCertain,
      beatAt,
      isSilent,
      isStopped: owner?.isStopped,
    };
  });
}
