import * as z from 'zod';
import { DROP_POLICIES, QUEUE_MODES } from '../model/queue.ts';

const count = z.int().min(0);

/** `queue` and `steer+backlog` are old spellings of `steer` and `steer-backlog`. */
const queueMode = z.enum([...QUEUE_MODES, 'queue', 'steer+backlog']);

export const queueSchema = z
  .looseObject({
    mode: queueMode,
    debounceMs: count,
    cap: z.int().min(1),
    drop: z.enum(DROP_POLICIES),
    byChannel: z.record(z.string(), queueMode),
    debounceMsByChannel: z.record(z.string(), count),
  })
  .partial();

const memoryFlush = z
  .looseObject({
    enabled: z.boolean(),
    softThresholdTokens: count,
    prompt: z.string(),
    systemPrompt: z.string(),
    strategy: z.enum(['model', 'extractive', 'module']),
    module: z.string(),
  })
  .partial();

export const compactionSchema = z
  .looseObject({
    enabled: z.boolean(),
    reserveTokens: count,
    reserveTokensFloor: count,
    keepRecentTokens: z.int().min(1),
    customInstructions: z.string(),
    maxActiveTranscriptBytes: z.union([count, z.string()]),
    memoryFlush,
  })
  .partial();

export const toolsSchema = z
  .looseObject({
    agentToAgent: z.looseObject({ enabled: z.boolean(), allow: z.array(z.string()) }).partial(),
    notes: z.looseObject({ visibility: z.enum(['self', 'all']) }).partial(),
    sessions: z.looseObject({ visibility: z.enum(['self', 'tree', 'agent', 'all']) }).partial(),
  })
  .partial();

export const loggingSchema = z
  .looseObject({ file: z.string(), level: z.string(), messageBodies: z.boolean() })
  .partial();

/** A value written in the config, or a reference such as `{ source: "env", id: "NAME" }`. */
export const secretSchema = z.union([
  z.string(),
  z.looseObject({ source: z.string(), provider: z.string(), id: z.string() }).partial(),
]);

const headers = z.record(z.string(), secretSchema);
const price = z.number().min(0);

const modelSchema = z
  .looseObject({
    id: z.string(),
    api: z.string(),
    contextWindow: z.number().positive(),
    contextTokens: z.number().positive(),
    maxTokens: z.number().positive(),
    headers,
    /** Dollars per million tokens. */
    cost: z.looseObject({ input: price, output: price, cacheRead: price, cacheWrite: price }).partial(),
  })
  .partial();

const providerSchema = z
  .looseObject({
    baseUrl: z.string(),
    api: z.string(),
    apiKey: secretSchema,
    headers,
    timeoutSeconds: z.number().positive().max(86_400),
    models: z.array(modelSchema),
  })
  .partial();

export const modelsSchema = z.looseObject({ providers: z.record(z.string(), providerSchema) }).partial();
