import * as z from 'zod';
import { boolean, epochMs, isRecord, lenient, number, text } from './lenient.ts';
import type { ConfigChange, CronJob, JobRun, PairingRequest, Said } from './records.ts';

// The JSON that releases keep in a table or in a file, alike.

const MOST_DEPTH = 4;

/** The shallowest value under one of these names. Each channel has a payload of its own. */
function findIn(payload: unknown, names: readonly string[], fits: (value: unknown) => boolean): unknown {
  let level = [payload].filter(isRecord);
  for (let depth = 0; depth < MOST_DEPTH; depth++) {
    const found = level.flatMap((record) => names.map((name) => record[name])).find(fits);
    if (found !== undefined) return found;
    level = level.flatMap((record) => Object.values(record).filter(isRecord));
  }
  return undefined;
}

const isWord = (value: unknown): boolean => (typeof value === 'string' && value !== '') || typeof value === 'number';

export const wordIn = (payload: unknown, ...names: string[]): string | undefined =>
  findIn(payload, names, isWord)?.toString();

function nameIn(person: unknown): string | undefined {
  const parts = [wordIn(person, 'first_name', 'firstName'), wordIn(person, 'last_name', 'lastName')];
  return parts.filter(Boolean).join(' ') || wordIn(person, 'name', 'global_name', 'username');
}

export function saidIn(payload: unknown): Said & { isBot: boolean; chatId?: string } {
  const sender = findIn(payload, ['from', 'author', 'sender'], isRecord);
  const chat = findIn(payload, ['chat'], isRecord);
  return {
    messageId: wordIn(payload, 'message_id', 'messageId'),
    text: wordIn(payload, 'text', 'caption', 'content', 'body'),
    senderId: wordIn(sender, 'id'),
    name: nameIn(sender),
    room: wordIn(chat, 'title'),
    chatId: wordIn(chat, 'id'),
    isBot: Object(sender).is_bot === true,
  };
}

const pairingSchema = z.object({
  id: z.coerce.string(),
  createdAt: text,
  lastSeenAt: text,
  meta: z.unknown().optional(),
});

export function pairingRequestIn(channel: string, stored: unknown): PairingRequest | [] {
  const { data: request } = pairingSchema.safeParse(stored);
  if (!request) return [];
  const times = [request.createdAt, request.lastSeenAt].map((time) => Date.parse(time ?? '')).filter(Boolean);
  return { channel, senderId: request.id, name: nameIn(request.meta), times: [...new Set(times)] };
}

const words = lenient(z.array(z.string()));
const changeSchema = z.object({ ts: z.string(), nextHash: text, valid: boolean, issues: words, changedPaths: words });

export function configChangeIn(stored: unknown): ConfigChange | [] {
  const { data: change } = changeSchema.safeParse(stored);
  const at = Date.parse(change?.ts ?? '');
  if (!change || Number.isNaN(at) || change.nextHash === undefined) return [];
  const { nextHash: hash, valid, issues = [], changedPaths } = change;
  return { at, hash, issues: valid === false ? issues : undefined, changedPaths };
}

const runSchema = z.object({
  runAtMs: epochMs,
  ts: epochMs,
  durationMs: number,
  status: text,
  error: text,
  summary: text,
  deliveryStatus: text,
  deliveryError: text,
});

export function jobRunIn(stored: unknown): JobRun | [] {
  const { data: run } = runSchema.safeParse(stored);
  const at = run?.runAtMs ?? run?.ts;
  if (at === undefined || run?.status === undefined) return [];
  const { status, error, summary, durationMs = 0, deliveryStatus: delivery, deliveryError } = run;
  return { at, endedAt: at + durationMs, status, error, summary, delivery, deliveryError };
}

const stateSchema = z.object({
  nextRunAtMs: epochMs,
  runningAtMs: epochMs,
  scheduleActivatedAtMs: epochMs,
  lastRunAtMs: epochMs,
  lastDurationMs: number,
  lastRunStatus: text,
  lastStatus: text,
  lastError: text,
  lastDeliveryStatus: text,
  lastDeliveryError: text,
  consecutiveErrors: number,
});

const scheduleSchema = z.object({
  kind: text,
  at: text,
  everyMs: number,
  anchorMs: number,
  expr: text,
  tz: text,
  staggerMs: number,
});

const jobSchema = z.object({
  id: z.string(),
  name: text,
  agentId: text,
  enabled: boolean,
  createdAtMs: epochMs,
  updatedAtMs: epochMs,
  schedule: lenient(scheduleSchema),
  payload: lenient(z.object({ kind: text })),
  delivery: lenient(z.object({ mode: text, channel: text, to: text })),
  state: lenient(stateSchema),
});

/** Records of one run begin within this time of each other. */
const SAME_RUN_MS = 2000;

/** `runsOf` gives a job's runs from all the places that keep them, the fullest record first. */
export function jobIn(stored: unknown, runsOf: (id: string) => JobRun[]): CronJob | [] {
  const { data: job } = jobSchema.safeParse(stored);
  if (!job) return [];
  const { id, name = id, agentId, schedule = {}, delivery, state = {}, createdAtMs = 0 } = job;
  const latest = jobRunIn({
    runAtMs: state.lastRunAtMs ?? job.updatedAtMs ?? createdAtMs,
    durationMs: state.lastDurationMs,
    status: state.lastRunStatus ?? state.lastStatus,
    error: state.lastError,
    deliveryStatus: state.lastDeliveryStatus,
    deliveryError: state.lastDeliveryError,
  });
  const running = state.runningAtMs === undefined ? [] : { at: state.runningAtMs, status: 'running' };
  const runs = new Map<number, JobRun>();
  for (const run of [runsOf(id), latest, running].flat()) {
    const slot = Math.round(run.at / SAME_RUN_MS);
    const isKnown = [slot - 1, slot, slot + 1].some(
      (near) => Math.abs((runs.get(near)?.at ?? 0) - run.at) < SAME_RUN_MS,
    );
    if (!isKnown) runs.set(slot, run);
  }
  // A release that dates a change of schedule has a receipt for each run. Elsewhere any change may have been one.
  const changedAt = state.scheduleActivatedAtMs ?? job.updatedAtMs ?? 0;
  return {
    id,
    name,
    agentId,
    isEnabled: job.enabled !== false,
    isHeartbeat: job.payload?.kind === 'heartbeat',
    schedule: { anchorMs: createdAtMs, ...schedule },
    scheduledSince: Math.max(createdAtMs, changedAt),
    nextAt: state.nextRunAtMs,
    delivery,
    failures: state.consecutiveErrors ?? 0,
    runs: [...runs.values()].sort((a, b) => a.at - b.at),
  };
}
