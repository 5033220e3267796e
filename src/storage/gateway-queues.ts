import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { asFailure } from '../model/errors.ts';
import type { FailedJob, GatewayQueues } from '../model/gateway-queues.ts';
import { boolean, epochMs, lenient, number, parseJson, text } from '../model/lenient.ts';
import { unlessMissing } from '../model/paths.ts';
import { decode, fileVersion } from './files.ts';
import type { Installation } from './installation.ts';
import { databaseVersion } from './sqlite/places.ts';

const stateSchema = z.object({
  lastRunStatus: text,
  lastStatus: text,
  lastError: text,
  lastRunAtMs: epochMs,
  consecutiveErrors: number,
});
const jobSchema = z.object({
  id: z.string(),
  name: text,
  agentId: text,
  enabled: boolean,
  state: lenient(stateSchema),
});
const jobsSchema = z.object({ jobs: z.array(lenient(jobSchema)) });

/** Releases without a shared database keep their cron jobs in a file. */
function failedJobsIn(file: string): FailedJob[] {
  const stored = unlessMissing(() => parseJson(decode(fs.readFileSync(file))));
  return (jobsSchema.safeParse(stored).data?.jobs ?? []).flatMap((job) => {
    if (!job?.state || job.enabled === false || (job.state.lastRunStatus ?? job.state.lastStatus) !== 'error')
      return [];
    const { id, name = id, agentId, state } = job;
    return { id, name, agentId, error: state.lastError, ranAt: state.lastRunAtMs, failures: state.consecutiveErrors };
  });
}

/** Reads again only when a file has changed. */
export class QueueReader {
  private known?: { version: string; queues: GatewayQueues };

  async read({ paths, can }: Installation): Promise<GatewayQueues> {
    const file = path.join(paths.stateDir, 'state', 'openclaw.sqlite');
    const jobs = path.join(paths.stateDir, 'cron', 'jobs.json');
    const none = { file, isRead: false, deliveries: [], stuckChats: [], unreportedRuns: [], failedJobs: [] };
    if (!can.readFiles) return none;
    const version = `${databaseVersion(file)} ${fileVersion(jobs)}`;
    if (this.known?.version === version) return this.known.queues;
    try {
      const queues = fs.existsSync(file)
        ? (await import('./sqlite/queues.ts')).queryQueues(file)
        : { ...none, file: jobs, failedJobs: failedJobsIn(jobs) };
      this.known = { version, queues };
      return queues;
    } catch (error) {
      // What was stuck is not mended by a lock.
      return { ...(this.known?.queues ?? none), isRead: false, problem: asFailure(error, file).message };
    }
  }
}
