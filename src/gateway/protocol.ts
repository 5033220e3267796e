import * as z from 'zod';
import { t } from '../model/language.ts';
import { boolean, epochMs, lenient, number, text } from '../model/lenient.ts';
import { messageSchema, senderRecordSchema } from '../model/message.ts';
import { rowSchema } from '../model/session.ts';

export const PROTOCOL = 4;

/** A list in which one item of the wrong shape never hides the rest. */
const listOf = <T extends z.ZodType>(item: T): z.ZodType<z.infer<T>[]> =>
  z.array(lenient(item)).transform((items) => items.filter((one) => one !== undefined) as z.infer<T>[]);

const errorSchema = z.looseObject({
  code: text,
  message: z.string().catch(t`no reason given`),
  retryable: boolean,
  retryAfterMs: number,
  details: lenient(z.looseObject({ code: text, reason: text, requestId: text, expectedProtocol: number })),
});

export const frameSchema = z.discriminatedUnion('type', [
  z.looseObject({
    type: z.literal('res'),
    id: z.string(),
    ok: z.boolean(),
    payload: z.unknown().optional(),
    error: lenient(errorSchema),
  }),
  z.looseObject({ type: z.literal('event'), event: z.string(), seq: number, payload: z.unknown().optional() }),
]);

export const challengeSchema = z.looseObject({ nonce: z.string(), ts: z.number().catch(() => Date.now()) });

export const chatEventSchema = z.looseObject({
  runId: z.string(),
  sessionKey: z.string(),
  /** `delta`, `final`, `aborted`, `error` or `status`. */
  state: z.string(),
  message: lenient(messageSchema),
  deltaText: text,
  replace: boolean,
  errorMessage: text,
});

const listedRowSchema = rowSchema.extend({ key: z.string(), agentId: text, hasActiveRun: boolean, archived: boolean });

export const sessionEventSchema = z.looseObject({ sessionKey: text, reason: text, session: lenient(listedRowSchema) });

export const toolEventSchema = z.looseObject({
  sessionKey: z.string(),
  stream: z.literal('tool'),
  data: z.looseObject({ phase: z.enum(['start', 'result']), name: text }),
});

const shownMessageSchema = messageSchema.extend({
  idempotencyKey: text,
  __openclaw: lenient(
    senderRecordSchema.extend({
      id: text,
      seq: number,
      recordTimestampMs: epochMs,
      kind: text,
      idempotencyKey: text,
      truncated: boolean,
    }),
  ),
});

const pendingSchema = z.looseObject({ runId: text, state: text, acceptedAt: epochMs, message: lenient(messageSchema) });
const laneSchema = z.looseObject({
  lane: z.string(),
  activeCount: z.number(),
  queuedCount: z.number(),
  maxConcurrent: number,
});
const accountSchema = z.looseObject({
  accountId: text,
  enabled: boolean,
  configured: boolean,
  linked: boolean,
  running: boolean,
  connected: boolean,
  healthState: text,
  lastError: text,
  lastStartAt: epochMs,
  lastStopAt: epochMs,
  lastConnectedAt: epochMs,
  lastDisconnect: lenient(z.looseObject({ at: epochMs })),
});
const approvalSchema = z.looseObject({
  id: z.string(),
  request: z.looseObject({ sessionKey: text, command: text }),
  createdAtMs: epochMs,
  expiresAtMs: epochMs,
});
const sessionUsageSchema = z.looseObject({
  dailyBreakdown: listOf(
    z.looseObject({ date: z.string(), input: number, output: number, cacheRead: number, cacheWrite: number }),
  ),
  dailyModelUsage: listOf(
    z.looseObject({
      date: z.string(),
      provider: text,
      model: text,
      tokens: z.number(),
      cost: number,
      count: z.number(),
    }),
  ),
});
const changedSchema = z.looseObject({ entry: lenient(rowSchema) });

/** Every method that clawscope calls, with the part of its answer that is used. */
export const ANSWERS = {
  connect: z.looseObject({
    protocol: number,
    server: z.looseObject({ version: z.string() }),
    features: lenient(z.looseObject({ methods: z.array(z.string()) })),
    auth: lenient(z.looseObject({ scopes: z.array(z.string()) })),
    snapshot: lenient(z.looseObject({ stateDir: text, uptimeMs: number })),
    policy: lenient(z.looseObject({ tickIntervalMs: lenient(z.number().positive()) })),
  }),
  'config.get': z.looseObject({
    resolved: lenient(z.looseObject({})),
    hash: text,
    configRevisionHash: text,
    appliedConfigHash: text,
  }),
  'cron.list': z.looseObject({
    jobs: listOf(
      z.looseObject({ id: z.string(), name: text, enabled: boolean, sessionTarget: text, sessionKey: text }),
    ),
    hasMore: boolean,
    nextOffset: number,
  }),
  'config.patch': z.looseObject({
    restart: z.unknown().optional(),
    sentinel: lenient(
      z.looseObject({ payload: z.looseObject({ stats: z.looseObject({ requiresRestart: boolean }) }) }),
    ),
  }),
  'sessions.rewind': z.unknown(),
  'sessions.branches.switch': z.unknown(),
  'sessions.subscribe': z.unknown(),
  'sessions.messages.subscribe': z.unknown(),
  'sessions.messages.unsubscribe': z.unknown(),
  'sessions.list': z.looseObject({ sessions: listOf(listedRowSchema), hasMore: boolean, nextOffset: number }),
  'sessions.describe': z.looseObject({ session: listedRowSchema.nullable() }),
  'sessions.create': z.looseObject({ key: z.string(), sessionId: text }),
  'sessions.reset': changedSchema,
  'sessions.patch': changedSchema,
  'sessions.compact': z.looseObject({ ok: boolean, compacted: boolean, reason: text }),
  'sessions.abort': z.looseObject({ status: text }),
  'chat.send': z.looseObject({ status: text }),
  'chat.history': z.looseObject({
    sessionId: text,
    messages: listOf(shownMessageSchema),
    sessionInfo: lenient(listedRowSchema),
    inFlightRun: lenient(z.looseObject({ runId: text })),
    pendingInputs: lenient(z.looseObject({ items: listOf(pendingSchema) })),
    hasMore: boolean,
    nextOffset: number,
    olderCursor: text,
    windowReset: boolean,
  }),
  'chat.message.get': z.looseObject({ message: lenient(shownMessageSchema) }),
  'models.list': z.looseObject({
    models: listOf(
      z.looseObject({ provider: z.string(), id: z.string(), contextWindow: number, contextTokens: number }),
    ),
  }),
  'channels.status': z.looseObject({
    ts: epochMs,
    channelAccounts: z.record(z.string(), listOf(accountSchema)),
    partial: boolean,
    warnings: lenient(z.array(z.string())),
  }),
  'sessions.usage': z.looseObject({
    sessions: listOf(z.looseObject({ key: z.string(), usage: lenient(sessionUsageSchema) })),
    cacheStatus: lenient(z.looseObject({ status: text })),
  }),
  'sessions.search': z.looseObject({
    results: listOf(
      z.looseObject({
        sessionKey: z.string(),
        messageId: text,
        role: z.string(),
        timestamp: epochMs,
        snippet: z.string(),
      }),
    ),
    truncated: boolean,
  }),
  'logs.tail': z.looseObject({ lines: z.array(z.string()), cursor: number, truncated: boolean }),
  'cron.runs': z.looseObject({ entries: listOf(z.looseObject({ jobId: z.string() })) }),
  'audit.list': z.looseObject({
    events: listOf(
      z.looseObject({ action: z.string(), status: z.string(), sessionKey: z.string(), occurredAt: z.number() }),
    ),
  }),
  health: z.looseObject({
    deliveryQueues: lenient(
      z.looseObject({ failed: listOf(z.looseObject({ queueName: z.string(), count: z.number() })) }),
    ),
  }),
  'exec.approval.list': listOf(approvalSchema),
  'diagnostics.lanes': z.looseObject({ lanes: listOf(laneSchema) }),
};

export type Method = keyof typeof ANSWERS;
export type Answer<M extends Method> = z.infer<(typeof ANSWERS)[M]>;
export type Hello = Answer<'connect'>;
export type Challenge = z.infer<typeof challengeSchema>;
export type ChannelAccount = z.infer<typeof accountSchema>;
export type ChatEvent = z.infer<typeof chatEventSchema>;
export type ErrorBody = z.infer<typeof errorSchema>;
export type ListedRow = z.infer<typeof listedRowSchema>;
export type ShownMessage = z.infer<typeof shownMessageSchema>;

/** Each scope includes those before it. */
export const SCOPES = ['operator.read', 'operator.write', 'operator.admin'] as const;

export const grants = (hello: Hello, scope: (typeof SCOPES)[number]): boolean =>
  SCOPES.slice(SCOPES.indexOf(scope)).some((enough) => hello.auth?.scopes.includes(enough));
