import fs from 'node:fs';
import path from 'node:path';
import { Refusal } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { unlessMissing } from '../../model/paths.ts';
import { isMarkedNative, NATIVE_MARKER } from '../layout.ts';
import { makeDirectory, writeAtomically } from './files.ts';
import { withLock } from './lock.ts';

const FORMAT = 1;

/** A later format may mean things that this version would damage. */
export function assertKnownFormat(stateDir: string): void {
  const marker = path.join(stateDir, NATIVE_MARKER);
  const format = Number(/"format"\s*:\s*(\d+)/.exec(unlessMissing(() => fs.readFileSync(marker, 'utf8')) ?? '')?.[1]);
  if (format > FORMAT) {
    const message = t`${marker} says format ${format}, and this version writes format ${FORMAT}.`;
    throw new Refusal('newer-format', message, t`Upgrade clawscope. Reading still works.`);
  }
}

/** Makes the directory native for good, whatever turns up in it later. */
export async function markNative(stateDir: string): Promise<void> {
  const marker = path.join(stateDir, NATIVE_MARKER);
  if (isMarkedNative(stateDir)) return;
  makeDirectory(stateDir);
  await withLock(marker, () => writeAtomically(marker, `${JSON.stringify({ format: FORMAT })}\n`));
}
