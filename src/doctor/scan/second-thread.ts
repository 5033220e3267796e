import os from 'node:os';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import type { Session } from '../../model/session.ts';
import {
  type Installation,
  type InstallationOptions,
  openInstallation,
  transcriptOf,
} from '../../storage/installation.ts';
import type { Digest } from './digest.ts';
import { Scanner } from './scanner.ts';

const DIGESTS_AT_ONCE = 50;

interface Assignment {
  options: InstallationOptions;
  /** Newest first. */
  sessions: Session[];
}

type Scanned = [index: number, digest: Digest][];

/** From the oldest session on, until the main thread, which starts at the newest, ends it. */
async function scanOldestFirst({ options, sessions }: Assignment): Promise<void> {
  const installation = await openInstallation(options);
  const scanned: Scanned = [];
  for (const [index, session] of [...sessions.entries()].reverse()) {
    // The main thread meets the same error, and reports it.
    const digest = await new Scanner(transcriptOf(installation, session), installation.profile)
      .readAll()
      .catch(() => {});
    if (digest && scanned.push([index, digest]) >= DIGESTS_AT_ONCE) parentPort?.postMessage(scanned.splice(0));
  }
}

interface SecondThread {
  /** Undefined unless the thread has got that far. */
  digestOf(session: Session): Digest | undefined;
  stop(): void;
}

/** Scans transcripts on another core, if there is one. Whatever it has not done, for any reason, is left to the caller. */
export function startSecondThread({ options, sessions, sources, profile }: Installation): SecondThread | undefined {
  if (os.availableParallelism() < 2 || !sources.every((source) => source.allowsThreads?.())) return undefined;
  const assignment: Assignment = {
    options: { ...options, env: { ...options.env }, rules: profile.name, scope: { about: [] } },
    sessions: sessions.map(({ row: { sessionId, sessionFile }, ...rest }) => ({
      ...rest,
      row: { sessionId, sessionFile },
    })),
  };
  const digests = new Map<Session | undefined, Digest>();
  const worker = new Worker(new URL(import.meta.url), { workerData: { assignment }, execArgv: [] });
  let isStopped = false;
  const stop = (): void => {
    if (!isStopped) void worker.terminate();
    isStopped = true;
  };
  worker.on('error', stop).on('message', (scanned: Scanned) => {
    for (const [index, digest] of scanned) digests.set(sessions[index], digest);
  });
  return {
    digestOf(session) {
      const digest = digests.get(session);
      if (digests.delete(session)) stop();
      return digest;
    },
    stop,
  };
}

if (!isMainThread && workerData?.assignment) void scanOldestFirst(workerData.assignment);
