import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import type { Entry } from '../../model/entry.ts';
import type { Transcript } from '../../model/source.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { walkBranch } from '../branch.ts';
import { archiveStamp } from '../jsonl/names.ts';
import { appendLines, freeName, moveFile, writeAtomically } from './files.ts';

const TRANSCRIPT_VERSION = 3;

export interface Header {
  id: string;
  sessionKey: string;
  cwd: string;
  /** Why the key's previous transcript ended. */
  reason?: string;
  /** The name of that transcript's file, for an undo. */
  previous?: string;
  /** What a rebuilt row starts from. */
  row?: object;
}

export const toJsonl = (values: readonly object[]): string =>
  values.map((value) => `${JSON.stringify(value)}\n`).join('');

export const headerEntry = ({ id, ...fields }: Header, now: number): Entry => ({
  type: 'session',
  version: TRANSCRIPT_VERSION,
  id,
  timestamp: new Date(now).toISOString(),
  ...fields,
});

export const startTranscript = (file: string, header: Header, now: number): void =>
  writeAtomically(file, toJsonl([headerEntry(header, now)]));

async function tipOf(transcript: Transcript, profile: Profile): Promise<string | null> {
  for await (const { entry } of walkBranch(transcript, profile)) if (entry) return entry.id ?? null;
  return null;
}

/** Hangs each entry from the one before, unless it names a parent, in a single write. The caller holds the lock. */
export async function appendEntries(
  transcript: Transcript,
  profile: Profile,
  entries: readonly Entry[],
  now: number,
): Promise<void> {
  let tip = await tipOf(transcript, profile);
  const chained = entries.map(({ type, id = randomUUID(), parentId = tip, ...fields }) => {
    tip = id;
    return { type, id, parentId, timestamp: new Date(now).toISOString(), ...fields };
  });
  appendLines(transcript.file, toJsonl(chained));
}

/** Puts a transcript away under the name OpenClaw would give it, and returns the way to undo that. */
export function archiveTranscript(file: string, now: number): () => void {
  if (!fs.existsSync(file)) return () => {};
  const archive = freeName((offset) => `${file}.reset.${archiveStamp(now + offset)}`);
  moveFile(file, archive);
  return () => moveFile(archive, file);
}
