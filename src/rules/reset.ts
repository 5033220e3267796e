import type { ResetSettings, Settings } from '../config/schema.ts';
import { fold, own } from '../model/lenient.ts';
import { deliveryOf, originOf, type Row } from '../model/session.ts';
import { DAY, MINUTE } from '../model/time.ts';
import { channelOfKey } from './keys.ts';
import type { Profile } from './profiles/profile.ts';

const DEFAULT_HOUR = 4;
const DEFAULT_TRIGGERS = ['/new', '/reset'];

/** The session that a message reaches. The channel defaults to the one the row last saw. */
interface ResetSubject {
  key: string;
  row: Row;
  channel?: string;
  /** When the transcript began, for rows without `sessionStartedAt`. */
  headerTime?: number;
}

interface ResetPolicy {
  type: 'direct' | 'group' | 'thread';
  mode: 'none' | 'daily' | 'idle';
  atHour: number;
  idleMinutes?: number;
  /** Where the mode and the idle limit are set. Absent for a default. */
  modeSetting?: string;
  idleSetting?: string;
}

export interface ResetDecision {
  /** The next message starts a new transcript. */
  stale: boolean;
  /** The latest daily boundary at or before now. */
  dailyResetAt?: number;
  idleExpiresAt?: number;
  /** What made it stale, or else what will come first. */
  cause?: 'daily' | 'idle' | 'marked';
  setting?: string;
  /** When it turns stale, if it is fresh and nothing more arrives. */
  nextAt?: number;
  policy: ResetPolicy;
}

/** A Discord thread has the key of a channel. Only its row tells that the id in the key is a thread's. */
function isThread({ key, row }: ResetSubject): boolean {
  const threadId = (row.delivery?.context ?? row.deliveryContext)?.threadId ?? originOf(row)?.threadId;
  return /:(thread|topic):/i.test(key) || (threadId !== undefined && fold(key).endsWith(`:${fold(`${threadId}`)}`));
}

function typeOf(subject: ResetSubject): ResetPolicy['type'] {
  const { key, row } = subject;
  if (isThread(subject)) return 'thread';
  const isRoom = row.chatType === 'group' || row.chatType === 'channel' || /:(group|channel):/i.test(key);
  return isRoom ? 'group' : 'direct';
}

/** The settings that apply, the most specific first. */
function layersFor(subject: ResetSubject, { session = {} }: Settings): [setting: string, ResetSettings][] {
  const { key, row } = subject;
  const channel = fold(
    subject.channel ?? row.channel ?? originOf(row)?.provider ?? deliveryOf(row).channel ?? channelOfKey(key),
  );
  const forChannel = own(session.resetByChannel, channel);
  if (forChannel) return [[`session.resetByChannel.${channel}`, forChannel]];
  const type = typeOf(subject);
  const typeKey = type === 'direct' && !session.resetByType?.direct ? 'dm' : type;
  const layers: [string, ResetSettings | undefined][] = [
    [`session.resetByType.${typeKey}`, session.resetByType?.[typeKey]],
    ['session.reset', session.reset],
  ];
  return layers.filter((layer): layer is [string, ResetSettings] => layer[1] !== undefined);
}

export function resetPolicy(subject: ResetSubject, settings: Settings, { reset: rules }: Profile): ResetPolicy {
  const layers = layersFor(subject, settings);
  const { idleMinutes: legacyMinutes, reset, resetByType } = settings.session ?? {};
  // A type's own entry asks for resets, so it does not inherit `none`.
  const [modeSetting, withMode] = layers.find(([, { mode }], index) => mode && !(mode === 'none' && index > 0)) ?? [];
  const onlyLegacy = legacyMinutes !== undefined && !reset && !resetByType && layers.length === 0;
  const unconfigured = rules.dailyByDefault || layers.length > 0 ? 'daily' : 'none';
  const mode = withMode?.mode ?? (onlyLegacy ? 'idle' : unconfigured);

  const [idleSetting, withIdle] = layers.find(([, layer]) => layer.idleMinutes !== undefined) ?? [];
  const legacy = layers[0]?.[0].startsWith('session.resetByChannel') ? undefined : legacyMinutes;
  return {
    type: typeOf(subject),
    mode,
    atHour: layers.find(([, layer]) => layer.atHour !== undefined)?.[1].atHour ?? DEFAULT_HOUR,
    idleMinutes: withIdle?.idleMinutes ?? legacy ?? (mode === 'idle' ? rules.defaultIdleMinutes : undefined),
    modeSetting: modeSetting ?? layers[0]?.[0],
    idleSetting: idleSetting ?? (legacy === undefined ? modeSetting : 'session.idleMinutes'),
  };
}

function lastBoundary(now: number, atHour: number, { reset }: Profile): number {
  const boundary = new Date(now);
  if (boundary.setHours(atHour, 0, 0, 0) <= now) return boundary.getTime();
  boundary.setDate(boundary.getDate() - 1);
  return reset.yesterday === 'atHour' ? boundary.setHours(atHour, 0, 0, 0) : boundary.getTime();
}

function clocksOf({ row, headerTime }: ResetSubject, now: number, { reset }: Profile): { start: number; last: number } {
  if (reset.clocks === 'updatedAt') return { start: row.updatedAt ?? 0, last: row.updatedAt ?? 0 };
  const isPast = (time: number | undefined): boolean => time !== undefined && time <= now;
  const start = [row.sessionStartedAt, headerTime, row.updatedAt].find(isPast) ?? 0;
  return { start, last: [row.lastInteractionAt].find(isPast) ?? start };
}

/** Whether a message arriving at `now` would start a new transcript. Days are the process's time zone's. */
export function decideReset(subject: ResetSubject, settings: Settings, profile: Profile, now: number): ResetDecision {
  const policy = resetPolicy(subject, settings, profile);
  if (!profile.reset.dailyByDefault && subject.row.updatedAt === 0) return { stale: true, cause: 'marked', policy };
  if (policy.mode === 'none') return { stale: false, setting: policy.modeSetting, policy };

  const { start, last } = clocksOf(subject, now, profile);
  const dailyResetAt = policy.mode === 'daily' ? lastBoundary(now, policy.atHour, profile) : undefined;
  const idleExpiresAt = policy.idleMinutes === undefined ? undefined : last + policy.idleMinutes * MINUTE;
  const times = { dailyResetAt, idleExpiresAt, policy };
  const daily = { ...times, cause: 'daily', setting: policy.modeSetting } as const;
  const idle = { ...times, cause: 'idle', setting: policy.idleSetting } as const;
  if (dailyResetAt !== undefined && start < dailyResetAt) return { stale: true, ...daily };
  if (idleExpiresAt !== undefined && now > idleExpiresAt) return { stale: true, ...idle };

  // A day and a half on is inside the next day, however long daylight saving makes it.
  const nextDaily =
    dailyResetAt === undefined ? Infinity : lastBoundary(dailyResetAt + 1.5 * DAY, policy.atHour, profile);
  if (idleExpiresAt !== undefined && idleExpiresAt < nextDaily) return { stale: false, ...idle, nextAt: idleExpiresAt };
  return nextDaily < Infinity ? { stale: false, ...daily, nextAt: nextDaily } : { stale: false, ...times };
}

export function resetTriggers({ session }: Settings): readonly string[] {
  const configured = session?.resetTriggers?.map(fold).filter(Boolean);
  return configured?.length ? configured : DEFAULT_TRIGGERS;
}

/** A reset trigger at the start of a message, and the rest of the message. */
export function matchResetTrigger(text: string, settings: Settings): { trigger: string; rest: string } | undefined {
  const message = text.trim();
  const trigger = resetTriggers(settings).find(
    (word) => fold(message.slice(0, word.length)) === word && /^\s?$/.test(message.charAt(word.length)),
  );
  return trigger === undefined ? undefined : { trigger, rest: message.slice(trigger.length).trim() };
}
