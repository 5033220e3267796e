import fs from 'node:fs';
import { systemCode } from '../model/errors.ts';

/** The fields of /proc/<pid>/stat from the third on. The second is a name that may hold spaces. */
function statFields(pid: number): string[] | undefined {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, 'utf8');
    return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  } catch {
    return undefined;
  }
}

/** Tells a process from a later one with the same pid. Linux only. */
export function startTimeOf(pid: number): number | undefined {
  const field = statFields(pid)?.[19];
  return field === undefined ? undefined : Number(field);
}

export function isAlive(pid: number, startTime?: number): boolean {
  if (!Number.isInteger(pid) || pid <= 0) return false;
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (systemCode(error) !== 'EPERM') return false;
  }
  const isZombie = statFields(pid)?.[0] === 'Z';
  return !isZombie && (startTime === undefined || (startTimeOf(pid) ?? startTime) === startTime);
}
