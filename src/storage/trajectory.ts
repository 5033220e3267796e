import * as z from 'zod';
import { parseJsonLine } from '../model/json.ts';
import { decode } from './files.ts';
import { chunksBackward } from './line-reader.ts';

const MOST_BYTES = 16 * 2 ** 20;

const endSchema = z.object({
  type: z.literal('session.ended'),
  ts: z.string(),
  data: z.object({ promptError: z.string() }),
});

/** The error in an event of a trajectory, if it ends a run with one. */
export function runErrorIn(line: string): { at: number; error: string } | [] {
  const end = line.includes('"promptError"') ? parseJsonLine(endSchema, line) : undefined;
  return end ? { at: Date.parse(end.ts), error: end.data.promptError } : [];
}

export const trajectoryOf = (transcript: string): string =>
  transcript.replace(/\.jsonl(\.[^\\/]*)?$/, '.trajectory.jsonl');

/** Oldest first, from the end of the file. */
export function readRunErrors(transcript: string, since: number): { at: number; error: string }[] {
  const errors = [];
  let read = 0;
  for (const { bytes } of chunksBackward(trajectoryOf(transcript), Infinity)) {
    if (bytes?.includes('"promptError"')) errors.unshift(...decode(bytes).split('\n').flatMap(runErrorIn));
    read += bytes?.length ?? 0;
    if (read > MOST_BYTES) break;
  }
  return errors.filter(({ at }) => at >= since);
}
