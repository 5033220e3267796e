import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import { systemCode } from '../model/errors.ts';

function fromProc<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** A PID namespace that has mounted no /proc of its own sees other processes under its numbers. */
let isOurProc: boolean | undefined;

/** The fields of /proc/<pid>/stat from the third on. The second is a name that may hold spaces. */
function statFields(pid: number): string[] | undefined {
  isOurProc ??= fromProc(() => fs.readlinkSync('/proc/self')) === `${process.pid}`;
  const stat = fromProc(() => (isOurProc ? fs.readFileSync(`/proc/${pid}/stat`, 'utf8') : undefined));
  return stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
}

/** Tells a process from a later one with the same pid. Linux only. */
export function startTimeOf(pid: number): number | undefined {
  const field = statFields(pid)?.[19];
  return field === undefined ? undefined : Number(field);
}

export function isAlive(pid: number, startTime?: number): boolean {
  if (!Number.isInteger(pid) || pid <= 0) return false;
  if (pid === process.pid && startTime === undefined) return true;
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (systemCode(error) !== 'EPERM') return false;
  }
  const isZombie = statFields(pid)?.[0] === 'Z';
  return !isZombie && (startTime === undefined || (startTimeOf(pid) ?? startTime) === startTime);
}

/** By Ctrl-Z, SIGSTOP or a debugger. Linux only. */
export const isStopped = (pid: number): boolean => statFields(pid)?.[0]?.toUpperCase() === 'T';

function findPidSpace(): string {
  if (process.platform !== 'linux') return os.hostname();
  const boot = fromProc(() => fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim());
  // A time namespace shifts start times.
  const [pids, times] = ['pid', 'time'].map((kind) => fromProc(() => fs.readlinkSync(`/proc/self/ns/${kind}`)));
  return boot && pids ? [boot, pids, times].join(' ').trim() : randomUUID();
}

let pidSpace: string | undefined;

/** A pid means the same only to processes that share this: not across containers, machines or reboots. */
export function ownPidSpace(): string {
  pidSpace ??= findPidSpace();
  return pidSpace;
}

/** False only if the process is certainly gone. A record without a `space` counts as being from here. */
export const mayBeAlive = (pid: number, space: string = ownPidSpace(), startTime?: number): boolean =>
  space !== ownPidSpace() || isAlive(pid, startTime);
