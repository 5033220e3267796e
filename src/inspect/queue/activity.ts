import { asFailure } from '../../model/errors.ts';
import { hasWork, type Inbox, type Item, isMessage, senderOf } from '../../model/inbox.ts';
import { t } from '../../model/language.ts';
import type { Activity, ActivityReport, WaitingMessage } from '../../model/queue.ts';
import type { SessionSource } from '../../model/source.ts';
import { maxConcurrent } from '../../rules/queue.ts';
import { findGatewayLock } from '../../storage/gateway-lock.ts';
import { isSuspended, readInboxes, readLease } from '../../storage/inbox.ts';
import type { Installation } from '../../storage/installation.ts';
import type { LockInfo } from '../../storage/locks.ts';

const IN_MEMORY = t`OpenClaw keeps its queue in memory.`;

const describe = (item: Item): string =>
  isMessage(item) ? item.text : `/${item.kind}${item.kind === 'compact' ? ` ${item.text}` : ''}`.trim();

const asWaiting = (item: Item): WaitingMessage => ({
  text: describe(item),
  from: senderOf(item.origin),
  acceptedAt: item.acceptedAt,
});

function activityOf({ key, turn, waiting, drainsAt, dropped }: Inbox, lease: LockInfo | undefined): Activity {
  const hasRunner = lease?.ownerAlive === true;
  const running = hasRunner && turn?.startedAt !== undefined ? turn : undefined;
  return {
    key,
    running: running !== undefined,
    runningSince: running?.startedAt,
    runningText: running?.items.map(describe).join(' · '),
    waiting: [...(running ? [] : (turn?.items ?? [])), ...waiting].map(asWaiting),
    drainsAt,
    dropped,
    stalled: !hasRunner,
    question: running?.question?.isAllowed === undefined && !isSuspended(lease) ? running?.question : undefined,
    suspendedPid: isSuspended(lease) ? lease?.pid : undefined,
  };
}

function engineReport({ paths, config, detection }: Installation): ActivityReport {
  const inboxes = readInboxes(paths.stateDir);
  const sessions = inboxes.flatMap(({ file, inbox }) =>
    inbox !== 'damaged' && hasWork(inbox) ? activityOf(inbox, readLease(file)) : [],
  );
  if (detection.owner !== 'native') return { observable: false, note: IN_MEMORY, sessions };
  const damaged = inboxes.find(({ inbox }) => inbox === 'damaged')?.file;
  const active = sessions.filter(({ running }) => running).length;
  return {
    observable: damaged === undefined,
    note: damaged && t`${damaged} is damaged.`,
    sessions,
    lanes: [{ name: 'turns', active, queued: sessions.length - active, limit: maxConcurrent(config.settings) }],
  };
}

/** One source that cannot be read never hides the others. */
async function orUnobservable(read: () => ActivityReport | Promise<ActivityReport>): Promise<ActivityReport> {
  try {
    return await read();
  } catch (error) {
    return { observable: false, note: asFailure(error).message, sessions: [] };
  }
}

async function storedReport(source: SessionSource): Promise<ActivityReport> {
  const byKey = await source.waitingInput?.();
  const sessions = [...(byKey ?? [])].map(([key, accepted]) => {
    const stranded = accepted.filter(({ isStranded }) => isStranded);
    const waiting = accepted.filter(({ isStranded }) => !isStranded);
    return { key, running: false, waiting, ...(stranded.length > 0 && { stranded }) };
  });
  return { observable: byKey !== undefined, sessions };
}

/** A row's "running" outlives a crash, so it counts only if the run began under a gateway that still holds its lock. */
function runningByRows(installation: Installation): ActivityReport {
  const marked = installation.sessions.filter(({ row }) => row.status === 'running');
  const lock = marked.length > 0 ? findGatewayLock(installation) : undefined;
  const live = marked.filter(({ row }) => lock && (row.startedAt ?? 0) >= (Date.parse(lock.createdAt ?? '') || 0));
  return {
    observable: false,
    sessions: live.map(({ key, row }) => ({ key, running: true, runningSince: row.startedAt, waiting: [] })),
  };
}

/** What is running and waiting, from the engine's inbox, a database, and what a gateway reported as `live`. */
export async function readActivity(installation: Installation, live?: ActivityReport): Promise<ActivityReport> {
  const engine = await orUnobservable(() => engineReport(installation));
  const stored = await Promise.all(installation.sources.map((source) => orUnobservable(() => storedReport(source))));
  const merged = new Map<string, Activity>();
  for (const activity of [engine, ...stored, live ?? runningByRows(installation)].flatMap(
    (report) => report.sessions,
  )) {
    const earlier = merged.get(activity.key);
    // A gateway and its database describe the same messages, so the fuller list stands for both.
    const waiting = earlier && earlier.waiting.length >= activity.waiting.length ? earlier.waiting : activity.waiting;
    merged.set(activity.key, { ...earlier, ...activity, running: activity.running || !!earlier?.running, waiting });
  }
  const runner = live ?? engine;
  // A database shows what waits. It does not make up for a gateway that was asked and told nothing.
  const hasDatabase = stored.some(({ observable }) => observable) && !(live?.note && (!live.lanes || live.waitsUnseen));
  const damage = stored.find(({ note }) => note)?.note;
  const observable = damage === undefined && (hasDatabase || runner.observable);
  const note = damage ?? (hasDatabase ? undefined : runner.note);
  return { observable, note, sessions: [...merged.values()], lanes: runner.lanes, staleSince: live?.staleSince };
}
