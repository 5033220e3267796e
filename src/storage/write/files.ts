import fs from 'node:fs';
import path from 'node:path';
import { asFailure, Failure, Refusal, systemCode } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { isInside } from '../../model/paths.ts';
import { NEWLINE } from '../files.ts';
import { assertStillLocked } from './held-locks.ts';

export const PRIVATE_FILE = 0o600;
const PRIVATE_DIRECTORY = 0o700;
const { O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDWR } = fs.constants;

const leadsOutside = (what: string): Refusal =>
  new Refusal('unsafe-path', t`${what}, so nothing is written there.`, t`Put the file itself in place of the link.`);

function assertInside(root: string, file: string): void {
  if (!isInside(root, file)) throw leadsOutside(t`${file} leads outside ${root}`);
}

export function assertNoLink(file: string): void {
  if (fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink())
    throw leadsOutside(t`${file} is a symbolic link`);
}

/** For a directory that was there a moment ago, and should not be made again behind its owner's back. */
export function assertStillThere(directory: string): void {
  if (fs.existsSync(directory)) return;
  throw new Failure('state-gone', t`${directory} has been removed or unmounted.`, t`Put it back, and try again.`);
}

/** What root makes in someone's directory becomes theirs. Being private, it would otherwise lock them out. */
export function handOver(file: string): void {
  if (process.geteuid?.() !== 0) return;
  const { uid, gid } = fs.statSync(path.dirname(file));
  try {
    if (uid !== 0) fs.lchownSync(file, uid, gid);
  } catch {
    // Some mounts have no owners to change.
  }
}

export function makeDirectory(root: string, directory: string = root): void {
  assertInside(root, directory);
  if (fs.existsSync(directory)) return;
  makeDirectory(path.dirname(directory));
  // Recursive, so that it does not fail if another process was quicker.
  fs.mkdirSync(directory, { recursive: true, mode: PRIVATE_DIRECTORY });
  handOver(directory);
}

/** Writers of a file take turns, so they can share one name, and a killed one leaves nothing that piles up. */
export function freshTemporary(file: string): string {
  const temporary = `${file}.clawscope.tmp`;
  fs.rmSync(temporary, { force: true });
  return temporary;
}

const isTaken = (file: string): boolean => fs.lstatSync(file, { throwIfNoEntry: false }) !== undefined;

/** The first of `nameFor(0)`, `nameFor(1)` and so on that no file has. */
export function freeName(nameFor: (attempt: number) => string): string {
  for (let attempt = 0; ; attempt++) if (!isTaken(nameFor(attempt))) return nameFor(attempt);
}

/** Unlike a rename, it never takes the place of a file. */
export function moveFile(from: string, to: string): void {
  if (isTaken(to))
    throw new Refusal('file-exists', t`${to} is in the way of ${from}.`, t`Move it aside, and ask again.`);
  fs.renameSync(from, to);
}

/** Gives a new file the owner, group and mode of the one that it stands in for. False if the owner cannot be given. */
export function inherit(file: string, model: string): boolean {
  const stats = fs.statSync(model, { throwIfNoEntry: false });
  if (!stats) {
    handOver(file);
    return true;
  }
  try {
    fs.chownSync(file, stats.uid, stats.gid);
    fs.chmodSync(file, stats.mode & 0o7777);
    return true;
  } catch {
    // It stays private: the mode was meant for another owner or group.
    return false;
  }
}

function writeNew(file: string, text: string | Buffer, model: string): void {
  const fd = fs.openSync(file, 'wx', PRIVATE_FILE);
  try {
    inherit(file, model);
    fs.writeFileSync(fd, text);
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** A reader sees the old text or the new, never a part. The caller holds the file's lock. */
export function writeAtomically(file: string, text: string | Buffer): void {
  const temporary = freshTemporary(file);
  try {
    writeNew(temporary, text, file);
    assertStillLocked(file);
    fs.renameSync(temporary, file);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw asFailure(error, file);
  }
}

/** A new file that appears whole, from text that is too long to hold. */
export async function streamAtomically(file: string, parts: AsyncIterable<string | Buffer>): Promise<void> {
  const temporary = freshTemporary(file);
  try {
    await fs.promises.writeFile(temporary, parts, { flag: 'wx', mode: PRIVATE_FILE, flush: true });
    handOver(temporary);
    moveFile(temporary, file);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw asFailure(error, file);
  }
}

function openToAppend(file: string, create: boolean): number {
  try {
    return fs.openSync(file, O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | (create ? O_CREAT : 0), PRIVATE_FILE);
  } catch (error) {
    throw systemCode(error) === 'ELOOP' ? leadsOutside(t`${file} is a symbolic link`) : error;
  }
}

/** Adds whole lines, on a line of their own even after a torn one. A write that fails halfway is taken back. */
export function appendLines(file: string, lines: string, { create = false, durable = true } = {}): void {
  assertStillLocked(file);
  const fd = openToAppend(file, create);
  const { size } = fs.fstatSync(fd);
  try {
    const last = Buffer.of(NEWLINE);
    if (size > 0) fs.readSync(fd, last, 0, 1, size - 1);
    else handOver(file);
    fs.writeFileSync(fd, last[0] === NEWLINE ? lines : `\n${lines}`);
    if (durable) fs.fdatasyncSync(fd);
  } catch (error) {
    fs.ftruncateSync(fd, size);
    throw asFailure(error, file);
  } finally {
    fs.closeSync(fd);
  }
}

const damagedName = (file: string): string => freeName((offset) => `${file}.damaged.${Date.now() + offset}`);

/** Like `setAside`, for a file that must never be missing. */
export function copyAside(file: string): string {
  const kept = damagedName(file);
  fs.copyFileSync(file, kept, fs.constants.COPYFILE_EXCL);
  inherit(kept, file);
  return kept;
}

/** Keeps a damaged file beside the one that will replace it, and returns its new name. */
export function setAside(file: string): string {
  const kept = damagedName(file);
  moveFile(file, kept);
  return kept;
}
