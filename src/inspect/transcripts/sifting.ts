import { isUtf8 } from 'node:buffer';
import { inSlices } from '../../model/collections.ts';
import { HOW_TO_CONVERT, NOT_UTF8 } from '../../model/encoding.ts';
import { parseLine, type StoredLine } from '../../model/entry.ts';
import { asFailure } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { inMib, LIMITS } from '../../model/limits.ts';
import { sumOf } from '../../model/numbers.ts';
import type { Transcript } from '../../model/source.ts';
import { breathe, type Job } from '../../model/time.ts';
import { agentOfKey } from '../../rules/keys.ts';
import type { Copies } from '../../rules/turns/copies.ts';
import { decode, NEWLINE } from '../../storage/files.ts';
import { chosenAgent, type Installation } from '../../storage/installation.ts';
import { firstEntry } from '../../storage/lines.ts';

/** A string of this size is still cheap to make and to collect. */
const SIFTED_AT_ONCE = 32 * 1024;

/** Every stored transcript of the chosen agents, once: the newest session's first, archives and orphans last. */
export async function everyTranscript(
  installation: Installation,
  { signal, onSkipped }: Sifting,
): Promise<Transcript[]> {
  const agent = installation.options.agent === undefined ? undefined : chosenAgent(installation);
  // Agents whose stores share a directory each list all of its files.
  const distinct = new Map<string, { transcript: Transcript; agentId: string }>();
  for (const source of installation.sources) {
    const stored = await source.allTranscripts().catch((error) => {
      onSkipped(asFailure(error, source.location).message);
      return [];
    });
    for await (const slice of inSlices(stored, signal)) {
      for (const transcript of slice) {
        const place = transcript.file + transcript.sessionId;
        const agentId = agentOfKey(transcript.sessionKey ?? '') ?? source.agentId;
        if (transcript.sessionKey || !distinct.has(place)) distinct.set(place, { transcript, agentId });
      }
    }
  }
  const { sessions } = installation;
  const ranks = new Map(sessions.map(({ key }, rank) => [key, rank]));
  const rankOf = ({ status, sessionKey = '' }: Transcript): number =>
    (status === 'live' ? ranks.get(sessionKey) : undefined) ?? sessions.length;
  return [...distinct.values()]
    .filter(({ agentId }) => agent === undefined || agentId.toLowerCase() === agent)
    .map(({ transcript }) => ({ transcript, rank: rankOf(transcript), time: transcript.archivedAt ?? 0 }))
    .sort((a, b) => a.rank - b.rank || b.time - a.time)
    .map(({ transcript }) => transcript);
}

function sizeOrNothing(transcript: Transcript): number {
  try {
    return transcript.size() ?? 0;
  } catch {
    // Reading it meets the same error, and reports it.
    return 0;
  }
}

/** Only the lines in which `sieve`, a global pattern, finds something. It sees each byte as one character. */
export function sifted(bytes: Buffer, sieve: RegExp): StoredLine[] {
  const lineEnd = (at: number): number => bytes.indexOf(NEWLINE, at) + 1 || bytes.length;
  const lines: StoredLine[] = [];
  for (let from = 0; from < bytes.length; ) {
    const text = bytes.toString('latin1', from, lineEnd(from + SIFTED_AT_ONCE));
    sieve.lastIndex = 0;
    for (let found = sieve.exec(text); found; found = sieve.exec(text)) {
      const [start, end] = [bytes.lastIndexOf(NEWLINE, from + found.index) + 1, lineEnd(from + found.index)];
      lines.push(parseLine(decode(bytes.subarray(start, end)).trimEnd(), start));
      sieve.lastIndex = end - from;
    }
    from += text.length;
  }
  return lines;
}

export interface Sifting extends Job {
  /** Told of each transcript or line that cannot be read. The rest still is. */
  onSkipped(message: string): void;
}

/** Goes through transcripts at the speed of a pattern, since it parses only the lines that `sieve` picks. */
export async function* sift(
  transcripts: readonly Transcript[],
  sieve: RegExp,
  { signal, onProgress, onSkipped }: Sifting,
): AsyncGenerator<{ transcript: Transcript; lines: StoredLine[] }> {
  const sizes: number[] = [];
  for (const transcript of onProgress ? transcripts : []) {
    sizes.push(sizeOrNothing(transcript));
    await breathe(signal);
  }
  const total = sumOf(sizes, (size) => size);
  let done = 0;
  for (const [index, transcript] of transcripts.entries()) {
    const end = done + (sizes[index] ?? 0);
    let isSound = true;
    try {
      for await (const { bytes } of transcript.chunks()) {
        if (isSound && bytes && !isUtf8(bytes.subarray(0, bytes.lastIndexOf(NEWLINE) + 1))) {
          isSound = false;
          onSkipped(t`${transcript.file}: some of it ${NOT_UTF8}. ${HOW_TO_CONVERT}`);
        }
        if (!bytes) onSkipped(t`${transcript.file}: a line is over the limit of ${inMib(LIMITS.transcriptLineBytes)}`);
        const lines = bytes ? sifted(bytes, sieve) : [];
        done = Math.min(end, done + (bytes?.length ?? 0));
        if (lines.length > 0) yield { transcript, lines };
        onProgress?.(done, total);
        await breathe(signal);
      }
    } catch (error) {
      signal?.throwIfAborted();
      onSkipped(asFailure(error, transcript.file).message);
    }
    done = end;
  }
}

/** Lets `copies` know when the transcript began, for a reader that does not start at its top. */
export async function readHeader(copies: Copies, transcript: Transcript): Promise<void> {
  if (!copies.knows(transcript)) copies.noteHeader(transcript, await firstEntry(transcript));
}
