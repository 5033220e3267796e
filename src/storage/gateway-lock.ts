import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Environment, Paths } from '../config/discovery.ts';
import { sharedLockDirectories, startTimeQuestion, thisMachine } from '../config/platform.ts';
import { lenient, number, text } from '../model/lenient.ts';
import { ifReadable } from '../model/paths.ts';
import { isAlive } from './processes.ts';

const LOCK_NAME = /^gateway\.\w+\.lock$/;
const LOCK_DIRECTORY = /^openclaw(-\d+)?$/;

const lockSchema = z.looseObject({
  pid: z.number(),
  startTime: number,
  createdAt: text,
  port: lenient(z.int().min(1).max(65535)),
  configPath: text,
  stateDir: text,
  /** Anything but `gateway` is a maintenance command. */
  role: text,
});

export type GatewayLock = z.infer<typeof lockSchema>;

/** Whether two paths lead to one file or directory, through whatever links and mounts. */
export function isSameFile(a: string, b: string): boolean {
  const [first, second] = [a, b].map((file) => ifReadable(() => fs.statSync(file, { bigint: true })));
  return first && second ? first.dev === second.dev && first.ino === second.ino : path.resolve(a) === path.resolve(b);
}

const filesIn = (directory: string, name: RegExp): string[] =>
  (ifReadable(() => fs.readdirSync(directory)) ?? []).flatMap((found) =>
    name.test(found) ? path.join(directory, found) : [],
  );

function lockDirectories({ stateDir, home }: Paths, env: Environment): string[] {
  const owner = ifReadable(() => fs.statSync(stateDir).uid);
  return [
    ...filesIn(path.join(stateDir, 'tmp'), LOCK_DIRECTORY),
    ...sharedLockDirectories(thisMachine(env, home), owner),
  ];
}

/** A copied state directory brings the original's lock along, so the lock has to name this one. */
function isAbout({ stateDir, configPath }: GatewayLock, paths: Paths): boolean {
  if (stateDir !== undefined) return isSameFile(stateDir, paths.stateDir);
  if (configPath === undefined) return false;
  return isSameFile(configPath, paths.configFile) || isSameFile(path.dirname(configPath), paths.stateDir);
}

type Place = { paths: Paths; options: { env: Environment } };

const locksOn = ({ paths, options: { env } }: Place): GatewayLock[] =>
  lockDirectories(paths, env)
    .flatMap((directory) => filesIn(directory, LOCK_NAME))
    .flatMap((file) => ifReadable(() => lockSchema.parse(JSON.parse(fs.readFileSync(file, 'utf8')))) ?? [])
    .filter((lock) => isAbout(lock, paths));

/** By lock. Asking starts a program, and the locks are looked at every few seconds. */
const reused = new Map<string, boolean>();

function isPidReused({ pid, startTime }: GatewayLock): boolean {
  const question = startTimeQuestion(process.platform, pid);
  if (!question || startTime === undefined) return false;
  const name = `${pid} ${startTime}`;
  if (!reused.has(name)) {
    const options = {
      env: { ...process.env, ...question.env },
      encoding: 'utf8',
      stdio: 'pipe',
      timeout: 2000,
    } as const;
    const answer = ifReadable(() => execFileSync(question.program, question.words, options));
    reused.set(name, question.isAnother(answer ?? '', startTime));
  }
  return reused.get(name) === true;
}

const isHeld = (lock: GatewayLock): boolean => isAlive(lock.pid, lock.startTime) && !isPidReused(lock);

/** The lock of a live gateway on this state directory. */
export const findGatewayLock = (place: Place): GatewayLock | undefined => locksOn(place).find(isHeld);

/** A gateway removes its lock when it stops, so one that is left tells of a crash or a kill. */
export const findDeadGatewayLock = (place: Place): GatewayLock | undefined =>
  locksOn(place).find((lock) => (lock.role ?? 'gateway') === 'gateway' && !isHeld(lock));
