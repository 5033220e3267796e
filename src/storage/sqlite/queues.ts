import * as z from 'zod';
import type { GatewayQueues } from '../../model/gateway-queues.ts';
import { epochMs, number, text } from '../../model/lenient.ts';
import { MINUTE } from '../../model/time.ts';
import { Database } from './database.ts';
import { asText } from './driver.ts';

const LEAST_DELIVERY_RETRIES = 3;
const LEAST_INBOX_ATTEMPTS = 5;
const OVERTAKEN_MS = 30 * MINUTE;

const name = z.string().catch('');
const count = z.number().catch(0);

const texts = (columns: Record<string, string>): string =>
  Object.entries(columns)
    .map(([alias, column]) => `${asText(column)} AS "${alias}"`)
    .join(', ');

const inJson = (column: string, path: string): string =>
  `CASE WHEN json_valid(${column}) THEN json_extract(${column}, '$.${path}') END`;
const inPayload = (path: string): string => inJson('payload_json', path);

// Beside a single max() or min(), SQLite takes the other columns from the row that has it.
const DELIVERIES = {
  table: 'delivery_queue_entries',
  columns: 'queue_name status retry_count session_key channel target last_error',
  sql: `SELECT ${texts({ sessionKey: 'session_key', channel: 'channel', to: 'target', lastError: 'last_error' })},
      count(*) AS waiting, max(retry_count) AS attempts
    FROM delivery_queue_entries
    WHERE queue_name GLOB 'outbound*' AND status = 'pending' AND retry_count >= ${LEAST_DELIVERY_RETRIES}
    GROUP BY session_key, channel, target`,
  schema: z.object({ sessionKey: text, channel: text, to: text, lastError: text, waiting: count, attempts: count }),
};

const LANES = {
  table: 'channel_ingress_events',
  columns: 'queue_name status lane_key channel_id account_id received_at attempts last_error claim_owner',
  sql: `SELECT * FROM (
      SELECT ${texts({ channel: 'channel_id', account: 'account_id', lane: 'lane_key' })},
        ${texts({ lastError: 'last_error', claimOwner: 'claim_owner' })}, attempts,
        count(*) AS waiting, min(received_at) AS receivedAt, sum(attempts >= ${LEAST_INBOX_ATTEMPTS}) AS failing
      FROM channel_ingress_events WHERE status IN ('pending', 'claimed') GROUP BY queue_name, lane_key)
    WHERE failing > 0 OR receivedAt < (SELECT max(received_at) FROM channel_ingress_events) - ${OVERTAKEN_MS}`,
  schema: z.object({
    channel: name,
    account: name,
    lane: text,
    lastError: text,
    claimOwner: text,
    attempts: count,
    waiting: count,
    receivedAt: count,
  }),
};

const RUNS = {
  table: 'subagent_runs',
  columns: 'run_id requester_session_key child_session_key payload_json',
  sql: `SELECT ${texts({ runId: 'run_id', requesterKey: 'requester_session_key', childKey: 'child_session_key' })},
      ${texts({ status: inPayload('delivery.status'), lastError: inPayload('delivery.lastError') })},
      ${inPayload('execution.endedAt')} AS endedAt
    FROM subagent_runs
    WHERE ${inPayload('delivery.status')} IN ('failed', 'suspended', 'pending', 'in_progress')
      AND ${inPayload('execution.status')} = 'terminal' AND ${inPayload('completion.required')} IS 1
      AND ${inPayload('suppressCompletionDelivery')} IS NOT 1`,
  schema: z.object({
    runId: name,
    requesterKey: name,
    childKey: name,
    status: name,
    lastError: text,
    endedAt: epochMs,
  }),
};

const inState = (path: string): string => inJson('state_json', path);

const JOBS = {
  table: 'cron_jobs',
  columns: 'job_id name enabled agent_id state_json',
  sql: `SELECT ${texts({ id: 'job_id', name: 'name', agentId: 'agent_id', error: inState('lastError') })},
      ${inState('lastRunAtMs')} AS ranAt, ${inState('consecutiveErrors')} AS failures
    FROM cron_jobs WHERE enabled AND ${inState('lastRunStatus')} = 'error'`,
  schema: z.object({ id: name, name, agentId: text, error: text, ranAt: epochMs, failures: number }),
};

interface Query<Row> {
  table: string;
  columns: string;
  sql: string;
  schema: z.ZodType<Row>;
}

/** What is stuck in the database that all agents share. A table that a release lacks has nothing stuck in it. */
export function queryQueues(file: string): GatewayQueues {
  const database = new Database(file);
  const unknownTables: string[] = [];
  function rowsOf<Row>({ table, columns, sql, schema }: Query<Row>): Row[] {
    if (database.has(table, ...columns.split(' '))) return database.all(sql).map((row) => schema.parse(row));
    if (database.has(table)) unknownTables.push(table);
    return [];
  }
  try {
    return {
      file,
      isRead: true,
      release: database.release(),
      deliveries: rowsOf(DELIVERIES),
      stuckChats: rowsOf(LANES),
      unreportedRuns: rowsOf(RUNS),
      failedJobs: rowsOf(JOBS),
      problem: unknownTables.length > 0 ? `The layout of ${unknownTables.join(', ')} is not known.` : undefined,
    };
  } finally {
    database.close();
  }
}
