import * as z from 'zod';
import { t } from './language.ts';
import { boolean, bulkParser, epochMs, isSameJson, lenient, number, text } from './lenient.ts';

export const SESSION_KINDS = ['main', 'group', 'cron', 'hook', 'node', 'other'] as const;
export type SessionKind = (typeof SESSION_KINDS)[number];
export type SessionState = 'created' | 'active' | 'running' | 'dormant' | 'terminated';

export const SELECTOR_TERMS = t`failed, flagged, kind:K, agent:A, from:NAME, context>80, idle>30d (< too)`;

export const CHAT_TYPES = ['direct', 'group', 'channel'] as const;
export type ChatType = (typeof CHAT_TYPES)[number];

const threadId = lenient(z.union([z.string(), z.number()]));
const origin = lenient(
  z.looseObject({ label: text, provider: text, chatType: text, from: text, to: text, accountId: text, threadId }),
);
const deliveryContext = lenient(z.looseObject({ channel: text, to: text, accountId: text, threadId }));

/** A value of sessions.json. Every field may be absent. */
export const rowSchema = z.looseObject({
  sessionId: text,
  sessionFile: text,
  updatedAt: epochMs,
  /** Of the row, which outlives resets. */
  createdAt: epochMs,
  sessionStartedAt: epochMs,
  lastInteractionAt: epochMs,
  lastActivityAt: epochMs,
  archivedAt: epochMs,
  /** Set by `session end`. */
  terminatedAt: epochMs,
  label: text,
  displayName: text,
  subject: text,
  chatType: text,
  channel: text,
  origin,
  deliveryContext,
  delivery: lenient(z.looseObject({ kind: text, context: deliveryContext, origin })),
  lastChannel: text,
  lastTo: text,
  model: text,
  modelProvider: text,
  modelOverride: text,
  providerOverride: text,
  /** `auto` after a fallback, which also records the model that it left. */
  modelOverrideSource: text,
  modelOverrideFallbackOriginProvider: text,
  modelOverrideFallbackOriginModel: text,
  totalTokens: number,
  totalTokensFresh: boolean,
  /** The size of the window, not the amount used. */
  contextTokens: number,
  participantCount: number,
  previousSessionId: text,
  forkSource: lenient(z.looseObject({})),
  compactionCount: number,
  memoryFlushCompactionCount: number,
  status: text,
  startedAt: epochMs,
  endedAt: epochMs,
  abortedLastRun: boolean,
  /** Why the last run failed or timed out. */
  lastRunError: text,
  mainRestartRecovery: lenient(
    z.looseObject({ tombstone: lenient(z.looseObject({ reason: text, recoveredSessionKey: text })) }),
  ),
  sendPolicy: text,
  queueMode: text,
  queueDebounceMs: number,
  queueCap: number,
  queueDrop: text,
  spawnedBy: text,
  usageFamilySessionIds: lenient(z.array(z.string())),
});

export type Row = z.infer<typeof rowSchema>;

export const parseRow = bulkParser(rowSchema);

export interface Session {
  key: string;
  agentId: string;
  /** The location of the source that lists it. With `key`, it identifies the session. */
  store: string;
  /** `skillsSnapshot`, `systemPromptReport` and other bulky fields may be emptied or left out here: see `SessionSource.fullRow`. */
  row: Row;
}

/** A session to write to. It need not exist yet. */
export interface Target {
  key: string;
  agentId: string;
  /** The id that the operator saw, if any. */
  sessionId?: string;
  /** Whose chat it is, for a question. */
  name?: string;
}

export const targetFor = ({ key, agentId, row }: Session): Target => ({ key, agentId, sessionId: row.sessionId });

export const isSameSession = (a: Session | undefined, b: Session | undefined): boolean =>
  a?.key === b?.key && a?.store === b?.store;

/** The same key, with nothing changed in its row. */
export const isSameRow = (a: Session | undefined, b: Session | undefined): boolean =>
  isSameSession(a, b) && isSameJson(a?.row, b?.row);

/** Where a reply would go now, in any release's spelling. */
export function deliveryOf(row: Row): { channel?: string; to?: string } {
  const context = row.delivery?.context ?? row.deliveryContext;
  return { channel: context?.channel ?? row.lastChannel, to: context?.to ?? row.lastTo };
}

/** The latest sender only: every message overwrites it. */
export const originOf = (row: Row): Row['origin'] => row.delivery?.origin ?? row.origin;

/** A message as a channel hands it over. `peerId` is the sender in a direct chat, otherwise the room. */
export interface Address {
  /** What ends the key of a chat whose usual key is taken by an id that differs only in case. */
  twin?: string;
  channel: string;
  peerId: string;
  chatType: ChatType;
  accountId?: string;
  threadId?: string;
  guildId?: string;
  teamId?: string;
}
