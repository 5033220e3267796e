import { asFailure, type Failure } from '../model/errors.ts';
import { breathe, type Job } from '../model/time.ts';
import { assertWritable } from './access.ts';
import type { Write, WriteResult } from './backend.ts';
import type { Controller, Proposal } from './controller.ts';

/** One write among several. It has a `failure` in place of what it could not get. */
export interface Attempt<W extends Write = Write> {
  write: W;
  proposal?: Proposal;
  result?: WriteResult;
  failure?: Failure;
}

export async function proposeOne<W extends Write>(
  controller: Controller,
  write: W,
  dryRun = false,
): Promise<Attempt<W>> {
  try {
    return { write, proposal: await controller.propose(write, { dryRun }) };
  } catch (error) {
    return { write, failure: asFailure(error) };
  }
}

/** A session that has changed since the question is left alone, unless its turn is to be stopped. */
export async function performOne<W extends Write>(controller: Controller, attempt: Attempt<W>): Promise<Attempt<W>> {
  const { write, proposal } = attempt;
  const stopsTurn = write.action === 'abort' || ('abortRunning' in write && write.abortRunning);
  try {
    return proposal ? { ...attempt, result: await controller.perform(proposal, { ifUnchanged: !stopsTurn }) } : attempt;
  } catch (error) {
    return { ...attempt, failure: asFailure(error) };
  }
}

/** Plans a write for each session. Throws only if nothing at all may be written. */
export async function proposeBatch<W extends Write>(
  controller: Controller,
  writes: readonly W[],
  job: Job = {},
): Promise<Attempt<W>[]> {
  const attempts: Attempt<W>[] = [];
  for (const write of writes) {
    attempts.push(await proposeOne(controller, write));
    assertWritable(controller.access());
    job.onProgress?.(attempts.length, writes.length);
    await breathe(job.signal);
  }
  return attempts;
}

/** One failure stops no other, and nothing cancels it: what was confirmed is done. */
export function performBatch<W extends Write>(
  controller: Controller,
  planned: readonly Attempt<W>[],
  { onProgress }: Pick<Job, 'onProgress'> = {},
): Promise<Attempt<W>[]> {
  return controller.toTheEnd(async () => {
    const attempts: Attempt<W>[] = [];
    for (const attempt of planned) {
      attempts.push(await performOne(controller, attempt));
      onProgress?.(attempts.length, planned.length);
      await breathe();
    }
    return attempts;
  });
}
