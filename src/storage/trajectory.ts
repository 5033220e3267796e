import * as z from 'zod';
import { parseJsonLine } from '../model/json.ts';
import type { WantedEvents } from '../model/source.ts';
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
  const end = parseJsonLine(endSchema, line);
  return end ? { at: Date.parse(end.ts), error: end.data.promptError } : [];
}

const compiledSchema = z.object({ ts: z.string(), data: z.object({ systemPrompt: z.string() }) });

/** A long system prompt is recorded as a note in brackets. */
export function systemPromptIn(line: string): { at: number; text: string } | [] {
  const event = parseJsonLine(compiledSchema, line);
  if (!event || /^(\[[^\n]*\])?$/.test(event.data.systemPrompt)) return [];
  return { at: Date.parse(event.ts), text: event.data.systemPrompt };
}

export const trajectoryOf = (transcript: string): string =>
  transcript.replace(/\.jsonl(\.[^\\/]*)?$/, '.trajectory.jsonl');

/** Newest first, from the end of the file. */
export function readTrajectory(transcript: string, { holding, most }: WantedEvents): string[] {
  const events: string[] = [];
  let read = 0;
  for (const { bytes } of chunksBackward(trajectoryOf(transcript), Infinity)) {
    const lines = bytes?.includes(holding) ? decode(bytes).split('\n') : [];
    events.push(...lines.filter((line) => line.includes(holding)).reverse());
    read += bytes?.length ?? 0;
    if (read > MOST_BYTES || events.length >= most) break;
  }
  return events.slice(0, most);
}
