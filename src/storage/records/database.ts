import * as z from 'zod';
import { epochMs, lenient, parseJson, text } from '../../model/lenient.ts';
import { configChangeIn, jobIn, jobRunIn, pairingRequestIn } from '../../model/record-shapes.ts';
import type { CronJob, FailedSend, JobRun, Records } from '../../model/records.ts';
import { Database, requireHere } from '../sqlite/database.ts';
import { queryArrivals, querySends } from './inbox.ts';
import { inJson, Tables } from './tables.ts';

/** A job's latest runs are read however old they are. */
const LATEST_RUNS = 5;
const LATEST_BOOTS = 500;

function failedSends(tables: Tables, since: number): FailedSend[] {
  const columns = {
    id: 'text',
    status: 'text',
    session_key: 'text',
    channel: 'text',
    target: 'text',
    last_error: 'text',
    retry_count: 'number',
    enqueued_at: 'number',
  } as const;
  const failing = `WHERE t.queue_name GLOB 'outbound*'
    AND ((t.status = 'pending' AND t.retry_count > 0) OR (t.status = 'failed' AND t.updated_at >= ?))`;
  return tables.rows('delivery_queue_entries', columns, failing, since).map((row) => ({
    id: row.id ?? '',
    at: row.enqueued_at ?? 0,
    isAbandoned: row.status === 'failed',
    attempts: row.retry_count ?? 0,
    sessionKey: row.session_key,
    channel: row.channel,
    to: row.target,
    error: row.last_error,
  }));
}

function runsOfJob(tables: Tables, id: string, since: number): JobRun[] {
  const recent = (table: string, job: string, time: string): [string, string, number, string] => [
    `WHERE t.${job} = ? AND t.${time} >= min(?, coalesce((SELECT ${time} FROM ${table} WHERE ${job} = ?
      ORDER BY ${time} DESC LIMIT 1 OFFSET ${LATEST_RUNS - 1}), 0))`,
    id,
    since,
    id,
  ];
  const [ofTask, ...forTask] = recent('task_runs', 'source_id', 'created_at');
  const tasks = tables.rows('task_runs', { detail_json: 'text' }, `${ofTask} AND t.runtime = 'cron'`, ...forTask);
  const logs = tables.rows('cron_run_logs', { entry_json: 'text' }, ...recent('cron_run_logs', 'job_id', 'ts'));
  const receipts = tables.rows(
    'cron_run_receipts',
    { started_at_ms: 'number', finished_at_ms: 'number', status: 'text', error_text: 'text' },
    ...recent('cron_run_receipts', 'job_id', 'started_at_ms'),
  );
  const stored = [...tasks.map((row) => row.detail_json), ...logs.map((row) => row.entry_json)];
  return [
    ...stored.flatMap((json = '') => jobRunIn(parseJson(json))),
    ...receipts.map(({ started_at_ms: at = 0, finished_at_ms: endedAt, status = '', error_text: error }) => ({
      at,
      endedAt,
      status,
      error,
    })),
  ];
}

function jobs(tables: Tables, since: number): CronJob[] {
  const columns = {
    job_id: 'text',
    name: 'text',
    agent_id: 'text',
    job_json: 'text',
    state_json: 'text',
    enabled: 'number',
    updated_at: 'number',
  } as const;
  const datesChanges = tables.database.has('cron_run_receipts');
  return tables.rows('cron_jobs', columns, 'ORDER BY t.job_id').flatMap((row) => {
    const job = {
      ...Object(parseJson(row.job_json ?? '')),
      id: row.job_id,
      name: row.name,
      agentId: row.agent_id,
      enabled: row.enabled !== 0,
      updatedAtMs: datesChanges ? undefined : row.updated_at,
      state: parseJson(row.state_json ?? ''),
    };
    return jobIn(job, (id) => runsOfJob(tables, id, since));
  });
}

const subagentSchema = z.object({
  delivery: z.object({ status: z.string(), lastError: text }),
  execution: lenient(z.object({ endedAt: epochMs })),
});

function unreportedRuns(tables: Tables): Records['unreportedRuns'] {
  const inPayload = (path: string): string => inJson('payload_json', path);
  const owed = `WHERE ${inPayload('delivery.status')} IN ('failed', 'suspended', 'pending', 'in_progress')
    AND ${inPayload('execution.status')} = 'terminal' AND ${inPayload('completion.required')} IS 1
    AND ${inPayload('suppressCompletionDelivery')} IS NOT 1`;
  const columns = {
    run_id: 'text',
    requester_session_key: 'text',
    child_session_key: 'text',
    payload_json: 'text',
  } as const;
  return tables.rows('subagent_runs', columns, owed).map((row) => {
    const { delivery, execution } = subagentSchema.parse(parseJson(row.payload_json ?? ''));
    const { run_id: runId = '', requester_session_key: requesterKey = '', child_session_key: childKey = '' } = row;
    return { runId, requesterKey, childKey, ...delivery, endedAt: execution?.endedAt };
  });
}

function using<T>(file: string, read: (tables: Tables) => T): T {
  const database = new Database(file);
  try {
    requireHere(database);
    return read(new Tables(database));
  } finally {
    database.close();
  }
}

/** What the database that all agents share has from `since` on, and what still waits in it. */
export const queryRecords = (file: string, since: number): Records =>
  using(file, (tables) => ({
    file,
    isRead: true,
    arrivals: queryArrivals(tables, since),
    sends: querySends(tables, since),
    failedSends: failedSends(tables, since),
    pairingRequests: tables
      .rows('channel_pairing_requests', {
        channel_key: 'text',
        request_id: 'text',
        created_at: 'text',
        last_seen_at: 'text',
        meta_json: 'text',
      })
      .flatMap(
        ({
          channel_key: channel = '',
          request_id: id,
          created_at: createdAt,
          last_seen_at: lastSeenAt,
          meta_json: meta = '',
        }) => pairingRequestIn(channel, { id, createdAt, lastSeenAt, meta: parseJson(meta) }),
      ),
    runEnds: tables
      .rows(
        'audit_events',
        { session_key: 'text', occurred_at: 'number', status: 'text' },
        "WHERE t.occurred_at >= ? AND t.action = 'agent.run.finished' AND t.status != 'succeeded'",
        since,
      )
      .map(({ session_key: sessionKey = '', occurred_at: at = 0, status = '' }) => ({ sessionKey, at, status })),
    boots: tables
      .rows(
        'gateway_boot_lifecycle',
        { started_at_ms: 'number', completed_at_ms: 'number', outcome: 'text', reason: 'text' },
        `ORDER BY t.started_at_ms DESC LIMIT ${LATEST_BOOTS}`,
      )
      .map(({ started_at_ms: at = 0, completed_at_ms: endedAt, outcome, reason }) => ({ at, endedAt, outcome, reason }))
      .reverse(),
    configChanges: tables
      .rows('diagnostic_events', { payload_json: 'text' }, "WHERE t.scope = 'config-audit' ORDER BY t.created_at")
      .flatMap(({ payload_json: json = '' }) => configChangeIn(parseJson(json))),
    jobs: jobs(tables, since),
    unreportedRuns: unreportedRuns(tables),
    unread: tables.unread,
  }));

export const queryRelease = (file: string): string | undefined => using(file, ({ database }) => database.release());

/** The senders whose pairing request was approved. Undefined if that cannot be read. */
export const queryApproved = (file: string, channel: string, account: string): string[] | undefined =>
  using(file, (tables) => {
    const ofAccount = 'WHERE t.channel_key = ? AND t.account_id = ?';
    const rows = tables.rows('channel_pairing_allow_entries', { entry: 'text' }, ofAccount, channel, account);
    return tables.unread.length > 0 ? undefined : rows.flatMap(({ entry }) => entry ?? []);
  });
