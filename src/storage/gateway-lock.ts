import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import type { Environment, Paths } from '../config/discovery.ts';
import { lenient, number, text } from '../model/lenient.ts';
import { isAlive } from './processes.ts';

const LOCK_NAME = /^gateway\.\w+\.lock$/;
const LOCK_DIRECTORY = /^openclaw(-\d+)?$/;

const lockSchema = z.looseObject({
  pid: z.number(),
  startTime: number,
  port: lenient(z.int().min(1).max(65535)),
  configPath: text,
  stateDir: text,
  /** Anything but `gateway` is a maintenance command. */
  role: text,
});

export type GatewayLock = z.infer<typeof lockSchema>;

/** Temporary directories are shared: what belongs to someone else may be unreadable, and is no evidence. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Whether two paths lead to one file or directory, through whatever links and mounts. */
export function isSameFile(a: string, b: string): boolean {
  const [first, second] = [a, b].map((file) => ifReadable(() => fs.statSync(file, { bigint: true })));
  return first && second ? first.dev === second.dev && first.ino === second.ino : path.resolve(a) === path.resolve(b);
}

const filesIn = (directory: string, name: RegExp): string[] =>
  (ifReadable(() => fs.readdirSync(directory)) ?? []).flatMap((found) =>
    name.test(found) ? path.join(directory, found) : [],
  );

function lockDirectories(stateDir: string, env: Environment): string[] {
  // A service seldom has the TMPDIR of a login shell, or even its user.
  const temporary = [env.TMPDIR || os.tmpdir(), '/tmp'];
  const users = [process.getuid?.(), ifReadable(() => fs.statSync(stateDir).uid)];
  const names = users.map((uid) => (uid === undefined ? 'openclaw' : `openclaw-${uid}`));
  const shared = temporary.flatMap((directory) => names.map((name) => path.join(directory, name)));
  return [...new Set([...filesIn(path.join(stateDir, 'tmp'), LOCK_DIRECTORY), ...shared])];
}

/** A copied state directory brings the original's lock along, so the lock has to name this one. */
function isAbout({ stateDir, configPath }: GatewayLock, paths: Paths): boolean {
  if (stateDir !== undefined) return isSameFile(stateDir, paths.stateDir);
  if (configPath === undefined) return false;
  return isSameFile(configPath, paths.configFile) || isSameFile(path.dirname(configPath), paths.stateDir);
}

const locksOn = (paths: Paths, env: Environment): GatewayLock[] =>
  lockDirectories(paths.stateDir, env)
    .flatMap((directory) => filesIn(directory, LOCK_NAME))
    .flatMap((file) => ifReadable(() => lockSchema.parse(JSON.parse(fs.readFileSync(file, 'utf8')))) ?? [])
    .filter((lock) => isAbout(lock, paths));

const isHeld = ({ pid, startTime }: GatewayLock): boolean => isAlive(pid, startTime);

/** The lock of a live gateway on this state directory. */
export const findGatewayLock = (paths: Paths, env: Environment): GatewayLock | undefined =>
  locksOn(paths, env).find(isHeld);

/** A gateway removes its lock when it stops, so one that is left tells of a crash or a kill. */
export const findDeadGatewayLock = (paths: Paths, env: Environment): GatewayLock | undefined =>
  locksOn(paths, env).find((lock) => (lock.role ?? 'gateway') === 'gateway' && !isHeld(lock));
