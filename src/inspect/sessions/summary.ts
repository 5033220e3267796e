import type { Finding } from '../../model/finding.ts';
import type { ActivityReport } from '../../model/queue.ts';
import {
  deliveryOf,
  originOf,
  type Row,
  type Session,
  type SessionKind,
  type SessionState,
} from '../../model/session.ts';
import { channelOfKey, kindOf } from '../../rules/keys.ts';
import { failureOfRow, stateOf } from '../../rules/lifecycle.ts';
import { windowOfSession } from '../../rules/model.ts';
import { decideReset, type ResetDecision } from '../../rules/reset.ts';
import type { Installation } from '../../storage/installation.ts';
import { originSender } from '../routes/senders.ts';

/** Who writes to a direct chat, as far as its row says: only the latest sender is recorded there. */
export const namesOf = (session: Session): string[] => originSender(session)?.names ?? [];

/** Channels add an id and a topic to a room's name. */
const roomName = ({ key, row }: Session): string | undefined =>
  kindOf(key, row) === 'group' ? originOf(row)?.label?.replace(/ id:\S+(?: topic:\S+)?$/, '') : undefined;

/** What an operator would call the session. `displayName` comes last: 2026.9 fills it with the first message. */
export function titleOf(session: Session): string | undefined {
  const { label, subject, displayName } = session.row;
  return label ?? namesOf(session)[0] ?? subject ?? roomName(session) ?? displayName;
}

/** A session as lists show it. Unknown values are null, so that scripts always find the field. */
export interface SessionSummary {
  key: string;
  agentId: string;
  sessionId: string | null;
  kind: SessionKind;
  state: SessionState;
  label: string | null;
  /** The people who write there, as far as the row records them. */
  names: string[];
  channel: string | null;
  model: string | null;
  updatedAt: number | null;
  totalTokens: number | null;
  contextTokens: number | null;
  compactionCount: number;
  /** Set if the row records that the last turn failed. */
  lastError?: string;
}

const tokenCount = (stored = -1): number | null => (stored < 0 ? null : stored);

const runsOf = new WeakMap<readonly Session[], Map<string, Row>>();

/** The row that tells how the last turn went. A cron job may leave that to the row of its latest run. */
export function outcomeRowOf({ sessions }: Installation, { key, row }: Session): Row {
  if (row.status !== undefined || !key.includes(':cron:')) return row;
  if (!runsOf.has(sessions)) {
    runsOf.set(sessions, new Map(sessions.filter((one) => one.key.includes(':run:')).map((run) => [run.key, run.row])));
  }
  return runsOf.get(sessions)?.get(`${key}:run:${row.sessionId}`) ?? row;
}

export function summarise(
  installation: Installation,
  session: Session,
  now: number,
  isRunning = false,
): SessionSummary {
  const { key, agentId, row } = session;
  return {
    key,
    agentId,
    sessionId: row.sessionId ?? null,
    kind: kindOf(key, row),
    state: stateOf(row, installation.config.settings, now, isRunning),
    label: row.label ?? row.subject ?? row.displayName ?? null,
    names: namesOf(session),
    channel: deliveryOf(row).channel ?? row.channel ?? originOf(row)?.provider ?? channelOfKey(key) ?? null,
    model: row.model ?? null,
    updatedAt: row.updatedAt ?? null,
    totalTokens: tokenCount(row.totalTokens),
    contextTokens: knownWindow(installation, session),
    compactionCount: row.compactionCount ?? 0,
    lastError: failureOfRow(outcomeRowOf(installation, session)),
  };
}

export function summariseAll(
  installation: Installation,
  now: number,
  activity: ActivityReport,
  sessions: readonly Session[] = installation.sessions,
): SessionSummary[] {
  const running = new Set(activity.sessions.flatMap(({ key, running }) => (running ? key : [])));
  return sessions.map((session) => summarise(installation, session, now, running.has(session.key)));
}

/** The window of the next turn, unless it would be a guess. */
function knownWindow({ config, profile }: Installation, session: Session): number | null {
  if (!session.row.contextTokens && !session.row.totalTokens) return null;
  const { window, windowSource } = windowOfSession(session, config, profile);
  return windowSource === 'config' || windowSource === 'table' ? window : tokenCount(session.row.contextTokens);
}

export const contextRatio = ({
  totalTokens,
  contextTokens,
}: Pick<SessionSummary, 'totalTokens' | 'contextTokens'>): number | undefined =>
  totalTokens === null || !contextTokens ? undefined : totalTokens / contextTokens;

/** How full a session is, wherever that is shown: its last call's size against its window. */
export const fullnessOf = (installation: Installation, session: Session): number | undefined =>
  contextRatio({ totalTokens: tokenCount(session.row.totalTokens), contextTokens: knownWindow(installation, session) });

/** What keeps sessions or settings from being read. */
export const readingProblems = ({ problems, config }: Installation): Finding[] => [
  ...problems,
  ...config.problems.filter(({ severity }) => severity === 'error'),
];

/** The channels that write to a session: the latest, and those of the identity it is linked as. */
function channelsOf({ config }: Installation, { key, channel }: SessionSummary): string[] {
  const name = /^agent:[^:]+:(?:direct|dm):([^:]+)$/.exec(key)?.[1];
  const links = Object.entries(config.settings.session?.identityLinks ?? {});
  const members = links.find(([linked]) => linked.trim().toLowerCase() === name)?.[1] ?? [];
  const linked = members.flatMap((member) => /^([a-z]+):/i.exec(member.trim())?.[1]?.toLowerCase() ?? []);
  return [...new Set([...linked, ...(channel ? [channel] : [])])];
}

export interface SessionRow extends SessionSummary {
  title?: string;
  channels: string[];
  reset: ResetDecision;
  waiting: number;
}

/** A summary with what costs more to know, for the rows that someone looks at. */
export function sessionRow(
  installation: Installation,
  session: Session,
  now: number,
  activity: ActivityReport,
): SessionRow {
  const doing = activity.sessions.find(({ key }) => key === session.key);
  const summary = summarise(installation, session, now, doing?.running);
  return {
    ...summary,
    title: titleOf(session),
    channels: channelsOf(installation, summary),
    reset: decideReset(session, installation.config.settings, installation.profile, now),
    waiting: doing?.waiting.length ?? 0,
  };
}
