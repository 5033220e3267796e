import { textOf } from '../model/message.ts';
import type { Activity, ActivityReport, Lane } from '../model/queue.ts';
import { deliveryOf } from '../model/session.ts';
import { SECOND } from '../model/time.ts';
import { gatewayRules } from '../rules/profiles/gateway.ts';
import { cached } from './cached.ts';
import { type GatewayClient, LOOK_MS } from './client.ts';
import { unlessUnknown } from './errors.ts';
import type { ListedRow } from './protocol.ts';

/** A session is touched when its turn starts, so the busy ones are among the newest. */
const NEWEST_ROWS = 100;
/** The same limit caps the messages and the waiting inputs of an answer. */
const HISTORY = { limit: 20, maxChars: 400 };
const BUSY_AGE_MS = SECOND;
const IDLE_AGE_MS = 30 * SECOND;
const ALWAYS_SHOWN_LANES = ['main', 'subagent', 'cron'];

async function activityOf(client: GatewayClient, row: ListedRow): Promise<Activity> {
  const history = await client.call('chat.history', { sessionKey: row.key, ...HISTORY }, LOOK_MS).catch(unlessUnknown);
  const { messages = [], pendingInputs } = history ?? {};
  const running = row.hasActiveRun ?? false;
  const asked = running ? messages.findLast(({ role }) => role === 'user') : undefined;
  // Until a new turn has stored its message, the last one there is the answered one before it.
  const isAnswered = messages.at(-1)?.role === 'assistant' && messages.at(-1)?.stopReason !== 'toolUse';
  return {
    key: row.key,
    running,
    runningSince: running && row.status === 'running' ? row.startedAt : undefined,
    runningText: asked && !isAnswered ? textOf(asked.content) : undefined,
    waiting: (pendingInputs?.items ?? [])
      .filter(({ state }) => state !== 'cancelled')
      .map(({ message, acceptedAt }) => ({ text: textOf(message?.content), from: 'operator', acceptedAt })),
  };
}

async function lanesOf(client: GatewayClient): Promise<Lane[] | undefined> {
  if (!client.hello?.features?.methods.includes('diagnostics.lanes')) return undefined;
  // The turns are worth showing without them.
  const answer = await client.call('diagnostics.lanes', {}, LOOK_MS).catch(() => undefined);
  return answer?.lanes
    .filter(({ lane, activeCount, queuedCount }) => ALWAYS_SHOWN_LANES.includes(lane) || activeCount + queuedCount > 0)
    .sort((a, b) => Number(b.lane === 'main') - Number(a.lane === 'main'))
    .map((lane) => ({
      name: lane.lane,
      active: lane.activeCount,
      queued: lane.queuedCount,
      limit: lane.maxConcurrent,
    }));
}

/** What the API cannot show, if anything. Messages wait only behind a running turn. */
function blindSpot(release: string, busy: ListedRow[]): string | undefined {
  if (!gatewayRules(release).listsWaiting) return `OpenClaw ${release} does not list waiting messages.`;
  const hasChannel = busy.some((row) => (deliveryOf(row).channel ?? 'webchat') !== 'webchat');
  return hasChannel ? "The gateway's API does not list waiting messages from channels." : undefined;
}

/** A reader of what is running and waiting. While nothing happens, it asks the gateway next to nothing. */
export function activityReader(client: GatewayClient): () => Promise<ActivityReport> {
  let hadWork: string[] = [];
  async function ask(): Promise<ActivityReport> {
    const [{ sessions: rows }, lanes] = await Promise.all([
      client.call('sessions.list', { limit: NEWEST_ROWS, includeGlobal: true }, LOOK_MS),
      lanesOf(client),
    ]);
    // Between two turns a session is not running, and may still have input waiting.
    const busy = rows.filter(({ key, hasActiveRun }) => hasActiveRun || hadWork.includes(key));
    const found = await Promise.all(busy.map((row) => activityOf(client, row)));
    const sessions = found.filter(({ running, waiting }) => running || waiting.length > 0);
    hadWork = sessions.map(({ key }) => key);
    const note = blindSpot(client.hello?.server.version ?? '', busy);
    return { observable: note === undefined, note, sessions, lanes };
  }
  return cached(client, ask, ({ sessions }) => (sessions.length > 0 ? BUSY_AGE_MS : IDLE_AGE_MS));
}
