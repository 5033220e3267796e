import { asFailure } from '../model/errors.ts';
import { t } from '../model/language.ts';
import { textOf } from '../model/message.ts';
import type { Activity, ActivityReport, LaneLoad } from '../model/queue.ts';
import { deliveryOf } from '../model/session.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { Cached } from './cached.ts';
import { type GatewayClient, LOOK_MS } from './client.ts';
import { Unreachable, unlessUnknown } from './errors.ts';
import { type GatewayEvent, isTurnEnding } from './events.ts';
import type { Answer, ListedRow } from './protocol.ts';
import { ownerParams } from './session.ts';

/** Where the busy sessions cannot be asked for: one is touched when its turn starts, so it is among the newest. */
const NEWEST_ROWS = 100;
/** The same limit caps the messages and the waiting inputs of an answer. */
const HISTORY = { limit: 20, maxChars: 400 };
/** Events say what happens. These are for what they miss. */
const AGE_MS = { ending: SECOND, busy: 10 * SECOND, idle: 60 * SECOND };
const ALWAYS_SHOWN_LANES = ['main', 'subagent', 'cron'];

type TurnUnderWay = Pick<Activity, 'runningText' | 'waiting'>;
type Approvals = Answer<'exec.approval.list'>;

/** For what the turns are worth showing without. A gateway that stalls is another matter. */
function unlessRefused(error: unknown): undefined {
  if (error instanceof Unreachable) throw error;
  return undefined;
}

function turnIn(history: Answer<'chat.history'> | undefined): TurnUnderWay {
  const { messages = [], pendingInputs } = history ?? {};
  const asked = messages.findLast(({ role }) => role === 'user');
  // Until a new turn has stored its message, the last one there is the answered one before it.
  const isAnswered = messages.at(-1)?.role === 'assistant' && messages.at(-1)?.stopReason !== 'toolUse';
  return {
    runningText: asked && !isAnswered ? textOf(asked.content) : undefined,
    waiting: (pendingInputs?.items ?? [])
      .filter(({ state }) => state !== 'cancelled')
      .map(({ message, acceptedAt }) => ({ text: textOf(message?.content), from: 'operator', acceptedAt })),
  };
}

const shownLanes = ({ lanes }: Answer<'diagnostics.lanes'>): LaneLoad[] =>
  lanes
    .filter(({ lane, activeCount, queuedCount }) => ALWAYS_SHOWN_LANES.includes(lane) || activeCount + queuedCount > 0)
    .sort((a, b) => Number(b.lane === 'main') - Number(a.lane === 'main'))
    .map((lane) => ({
      name: lane.lane,
      active: lane.activeCount,
      queued: lane.queuedCount,
      limit: lane.maxConcurrent,
    }));

/** A turn that waits for an approval may have ended its run, to go on once there is a decision. */
function withApprovals(sessions: Activity[], approvals: Approvals): Activity[] {
  const byKey = new Map(sessions.map((activity) => [activity.key, activity]));
  for (const { id, request, createdAtMs: since, expiresAtMs: expiresAt } of approvals.toReversed()) {
    const { sessionKey: key, command = t`a command` } = request;
    if (key === undefined) continue;
    byKey.set(key, {
      key,
      running: false,
      waiting: [],
      ...byKey.get(key),
      approval: { id, command, since, expiresAt },
    });
  }
  return [...byKey.values()];
}

/** What is running and waiting in a gateway. It lives on events, and asks only for what they leave out. */
export class ActivityReader {
  /** Between two turns a session is not running, and may still have input waiting, so it stays until it has none. */
  private readonly busy = new Map<string, ListedRow>();
  private readonly turns = new Map<string, Cached<TurnUnderWay>>();
  private readonly tools = new Map<string, Activity['tool']>();
  /** The reply and the tools of a turn that a channel started are sent only to those who follow its session. */
  private readonly followed = new Set<string>();
  private readonly listed: Cached<void>;
  private readonly lanes: Cached<LaneLoad[] | undefined>;
  private readonly approvals: Cached<Approvals | undefined>;
  private isListing = false;
  private last?: { report: ActivityReport; readAt: number };

  constructor(private readonly client: GatewayClient) {
    const age = (): number => (this.busy.size > 0 ? AGE_MS.busy : AGE_MS.idle);
    const optional = async <M extends 'diagnostics.lanes' | 'exec.approval.list'>(
      method: M,
    ): Promise<Answer<M> | undefined> =>
      client.hello?.features?.methods.includes(method)
        ? client.look(method, {}, MINUTE).catch(unlessRefused)
        : undefined;
    this.listed = new Cached(
      client,
      () => this.list(),
      () => ([...this.busy.values()].some(isTurnEnding) ? AGE_MS.ending : age()),
    );
    this.lanes = new Cached(client, () => optional('diagnostics.lanes').then((told) => told && shownLanes(told)), age);
    this.approvals = new Cached(
      client,
      () => optional('exec.approval.list'),
      (pending) => (pending?.length ? AGE_MS.busy : age()),
    );
    client.subscribe((event) => this.receive(event));
  }

  /** When the gateway cannot be asked, its last report stands, marked as stale. */
  async read(): Promise<ActivityReport> {
    try {
      this.last = { report: await this.client.slots.meanwhile(this.report(), LOOK_MS), readAt: Date.now() };
      return this.last.report;
    } catch (error) {
      const { sessions = [] } = this.last?.report ?? {};
      return { observable: false, note: asFailure(error).message, sessions, staleSince: this.last?.readAt };
    }
  }

  private receive(event: GatewayEvent): void {
    if (event.type === 'connection') for (const known of [this.tools, this.followed]) known.clear();
    else if (event.type === 'approvals') this.approvals.expire();
    else if (event.type === 'tool') {
      if (event.name === undefined) this.tools.delete(event.key);
      else this.tools.set(event.key, { name: event.name, since: Date.now() });
      // Only clients that can decide are told of an approval, and one that said it could would make turns wait for it.
      if (event.name === 'exec') this.approvals.expire(SECOND);
    } else if (event.type === 'sessions') {
      const { key = '', row } = event;
      this.turns.get(key)?.expire();
      if (row?.hasActiveRun === undefined || this.isListing) this.listed.expire();
      else if (isTurnEnding(row)) this.listed.expire(AGE_MS.ending);
      if (row?.hasActiveRun !== undefined) this.note(row);
    }
  }

  private note(row: ListedRow): void {
    if (!row.hasActiveRun && !this.busy.has(row.key)) return;
    if (row.hasActiveRun !== this.busy.get(row.key)?.hasActiveRun) {
      for (const answer of [this.lanes, this.turns.get(row.key)]) answer?.expire();
      for (const answer of [this.listed, this.approvals]) answer.expire(AGE_MS.busy);
    }
    this.busy.set(row.key, row);
    if (row.hasActiveRun) this.follow(row, true);
  }

  private follow({ key, agentId }: ListedRow, isWanted: boolean): void {
    if (this.followed.has(key) === isWanted) return;
    if (isWanted) this.followed.add(key);
    else this.followed.delete(key);
    const method = isWanted ? 'sessions.messages.subscribe' : 'sessions.messages.unsubscribe';
    // Without it the turn still shows as running.
    this.client.look(method, { key, ...ownerParams({ key, agentId }) }, MINUTE).catch(() => {});
  }

  private async list(): Promise<void> {
    const filter = this.client.rules.listsActive ? { activeOnly: true } : {};
    this.isListing = true;
    try {
      const { sessions } = await this.client.look(
        'sessions.list',
        {
          limit: NEWEST_ROWS,
          includeGlobal: true,
          ...filter,
        },
        MINUTE,
      );
      const running = new Map(sessions.flatMap((row) => (row.hasActiveRun ? [[row.key, row] as const] : [])));
      for (const [key, row] of this.busy) if (!running.has(key)) this.note({ ...row, hasActiveRun: false });
      for (const row of running.values()) this.note(row);
    } finally {
      this.isListing = false;
    }
  }

  private turnOf({ key, agentId }: ListedRow): Promise<TurnUnderWay> {
    const params = { sessionKey: key, ...ownerParams({ key, agentId }), ...HISTORY };
    const ask = (): Promise<TurnUnderWay> =>
      this.client.look('chat.history', params, MINUTE).catch(unlessUnknown).then(turnIn);
    const turn = this.turns.get(key) ?? new Cached(this.client, ask, () => AGE_MS.busy);
    this.turns.set(key, turn);
    return turn.read();
  }

  private async activityOf(row: ListedRow): Promise<Activity | []> {
    const { key, hasActiveRun: running = false } = row;
    const { runningText, waiting } = await this.turnOf(row);
    // A turn that is just starting still has the times of the one before.
    const runningSince = isTurnEnding(row) ? undefined : row.startedAt;
    if (running) return { key, running, runningSince, runningText, tool: this.tools.get(key), waiting };
    this.tools.delete(key);
    if (waiting.length > 0) return { key, running, waiting };
    if (this.busy.get(key) !== row) return [];
    this.busy.delete(key);
    this.follow(row, false);
    this.turns.get(key)?.close();
    this.turns.delete(key);
    return [];
  }

  private async report(): Promise<ActivityReport> {
    await this.listed.read();
    const rows = [...this.busy.values()];
    const [lanes, approvals = [], ...found] = await Promise.all([
      this.lanes.read(),
      this.approvals.read(),
      ...rows.map((row) => this.activityOf(row)),
    ]);
    const note = this.blindSpot(rows);
    const waitsUnseen = !this.client.rules.listsWaiting && rows.length > 0;
    return {
      observable: note === undefined,
      note,
      waitsUnseen,
      sessions: withApprovals(found.flat(), approvals),
      lanes,
    };
  }

  /** What the API cannot show, if anything. Messages wait only behind a running turn. */
  private blindSpot(busy: ListedRow[]): string | undefined {
    const { rules, hello } = this.client;
    if (!rules.listsWaiting) return t`OpenClaw ${hello?.server.version} does not list waiting messages.`;
    const hasChannel = busy.some((row) => (deliveryOf(row).channel ?? 'webchat') !== 'webchat');
    return hasChannel ? t`The gateway's API does not list waiting messages from channels.` : undefined;
  }
}
