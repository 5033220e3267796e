import fs from 'node:fs';
import os from 'node:os';
import { systemCode } from '../model/errors.ts';
import { ifReadable } from '../model/paths.ts';

/** A PID namespace that has mounted no /proc of its own sees other processes under its numbers. */
let isOurProc: boolean | undefined;

/** The fields of /proc/<pid>/stat from the third on. The second is a name that may hold spaces. */
function statFields(pid: number): string[] | undefined {
  isOurProc ??= ifReadable(() => fs.readlinkSync('/proc/self')) === `${process.pid}`;
  const stat = ifReadable(() => (isOurProc ? fs.readFileSync(`/proc/${pid}/stat`, 'utf8') : undefined));
  return stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
}

interface ProcessState {
  /** Tells a process from a later one with the same pid. Known on Linux only, as is `isStopped`. */
  startTime?: number;
  /** By Ctrl-Z, SIGSTOP or a debugger. */
  isStopped: boolean;
}

/** Undefined if there is no such process, or the pid is now that of one with another start time. */
export function processState(pid: number, startTime?: number): ProcessState | undefined {
  if (!Number.isInteger(pid) || pid <= 0) return undefined;
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (systemCode(error) !== 'EPERM') return undefined;
  }
  const fields = statFields(pid);
  const [state, started] = [fields?.[0]?.toUpperCase(), fields && Number(fields[19])];
  if (state === 'Z' || (startTime ?? started) !== (started ?? startTime)) return undefined;
  return { startTime: started, isStopped: state === 'T' };
}

export const isAlive = (pid: number, startTime?: number): boolean =>
  (pid === process.pid && startTime === undefined) || processState(pid, startTime) !== undefined;

function findPidSpace(): string {
  if (process.platform !== 'linux') return os.hostname();
  const boot = ifReadable(() => fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim());
  // A time namespace shifts start times.
  const [pids, times] = ['pid', 'time'].map((kind) => ifReadable(() => fs.readlinkSync(`/proc/self/ns/${kind}`)));
  return boot && pids ? [boot, pids, times].join(' ').trim() : crypto.randomUUID();
}

let pidSpace: string | undefined;

/** A pid means the same only to processes that share this: not across containers, machines or reboots. */
export function ownPidSpace(): string {
  pidSpace ??= findPidSpace();
  return pidSpace;
}

/** False only if the process is certainly gone. A record without a `space` counts as being from here. */
export const mayBeAlive = (pid: number, space: string = ownPidSpace()): boolean =>
  space !== ownPidSpace() || isAlive(pid);
