import fs from 'node:fs';
import type { LogEvent } from '../../model/event.ts';
import { unlessMissing } from '../../model/paths.ts';
import { redactedJson } from '../../model/secrets.ts';
import { appendLines } from './files.ts';
import { tryLock } from './lock.ts';

const ROTATE_AT_BYTES = 10 * 2 ** 20;
const KEPT_FILES = 3;

const isFull = (file: string): boolean => (unlessMissing(() => fs.statSync(file).size) ?? 0) >= ROTATE_AT_BYTES;

function rotate(file: string): void {
  const older = (age: number): string => (age === 0 ? file : `${file}.${age}`);
  for (let age = KEPT_FILES; age > 0; age--) unlessMissing(() => fs.renameSync(older(age - 1), older(age)));
}

export function appendEvent(file: string, event: LogEvent): void {
  const release = isFull(file) ? tryLock(file) : undefined;
  try {
    if (release && isFull(file)) rotate(file);
  } finally {
    release?.();
  }
  appendLines(file, `${redactedJson(event)}\n`, { create: true, durable: false });
}
