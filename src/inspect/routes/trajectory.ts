import * as z from 'zod';
import { parseLine } from '../../model/entry.ts';
import type { Transcript } from '../../model/source.ts';
import { breathe } from '../../model/time.ts';
import { decode, fileVersion, NEWLINE } from '../../storage/files.ts';
import { readForward } from '../../storage/line-reader.ts';

/** The moment at which a gateway took up a message. */
export interface Pickup {
  at: number;
  channel: string;
  id?: string;
}

const RUN_START = Buffer.from('"session.started"');
const MOST_CACHED = 200;

const runStartSchema = z.object({
  type: z.literal('session.started'),
  ts: z.string(),
  data: z.object({ trigger: z.literal('user'), messageProvider: z.string() }),
});

const cache = new Map<string, { version: string; starts: Pickup[] }>();

function* runStartsIn(bytes: Buffer): Generator<Pickup> {
  for (let hit = bytes.indexOf(RUN_START); hit >= 0; ) {
    const end = bytes.indexOf(NEWLINE, hit);
    const line = decode(bytes.subarray(bytes.lastIndexOf(NEWLINE, hit) + 1, end < 0 ? undefined : end));
    const { data: start } = runStartSchema.safeParse(parseLine(line, 0).entry);
    if (start) yield { at: Date.parse(start.ts), channel: start.data.messageProvider };
    hit = end < 0 ? -1 : bytes.indexOf(RUN_START, end);
  }
}

/** The trajectory beside a transcript names the channel of each run, in one short line among very long ones. */
export async function readRunStarts(transcript: Transcript, signal?: AbortSignal): Promise<Pickup[]> {
  if (!transcript.file.endsWith('.jsonl')) return [];
  const file = transcript.file.replace(/\.jsonl$/, '.trajectory.jsonl');
  const version = fileVersion(file);
  const cached = cache.get(file);
  if (cached?.version === version) return cached.starts;
  const starts: Pickup[] = [];
  for (const { bytes } of readForward(file)) {
    if (bytes) starts.push(...runStartsIn(bytes));
    await breathe(signal);
  }
  if (cache.size >= MOST_CACHED) cache.clear();
  cache.set(file, { version, starts });
  return starts;
}
