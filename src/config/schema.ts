import * as z from 'zod';
import { LANGUAGES, t } from '../model/language.ts';
import { SESSION_KINDS } from '../model/session.ts';
import { parseDuration } from '../model/time.ts';
import {
  compactionSchema,
  loggingSchema,
  modelsSchema,
  queueSchema,
  secretSchema,
  toolsSchema,
} from './engine-schema.ts';

const count = z.int().min(0);
const ratio = z.number().min(0).max(1);
const names = z.array(z.string());
const id = z.union([z.string(), z.number()]).transform(String);
const duration = z.string().refine((text) => parseDuration(text) !== undefined, t`expected a duration such as 30m`);

const toolFilter = z.looseObject({ allow: names, deny: names }).partial();
const pruningFields = {
  mode: z.enum(['off', 'cache-ttl']),
  ttl: z.string(),
  keepLastAssistants: count,
  softTrimRatio: ratio,
  hardClearRatio: ratio,
  minPrunableToolChars: count,
  softTrim: z.strictObject({ maxChars: count, headChars: count, tailChars: count }).partial(),
  hardClear: z.strictObject({ enabled: z.boolean(), placeholder: z.string() }).partial(),
  tools: toolFilter,
  toolFilters: toolFilter,
};
const pruning = z.strictObject(pruningFields).partial();

const reset = z
  .looseObject({ mode: z.enum(['none', 'daily', 'idle']), atHour: z.int().min(0).max(23), idleMinutes: z.int().min(1) })
  .partial();

const allowOrDeny = z.enum(['allow', 'deny']);
const sendMatch = z
  .looseObject({ channel: z.string(), chatType: z.string(), keyPrefix: z.string(), rawKeyPrefix: z.string() })
  .partial();
const sendPolicy = z
  .looseObject({
    default: allowOrDeny,
    rules: z.array(z.looseObject({ action: allowOrDeny, match: sendMatch.optional() })),
    allowedTargets: z.array(z.enum(SESSION_KINDS)),
    requirePermission: z.boolean(),
    permissionTimeout: duration,
  })
  .partial();

export const DM_SCOPES = ['main', 'per-peer', 'per-channel-peer', 'per-account-channel-peer'] as const;
export type DmScope = (typeof DM_SCOPES)[number];

const scopes = {
  dmScope: z.enum([...DM_SCOPES, 'direct']).transform((scope): DmScope => (scope === 'direct' ? 'main' : scope)),
  groupScope: z.enum(['main', 'per-group']),
};

const session = z
  .looseObject({
    ...scopes,
    scope: z.enum(['per-sender', 'global']),
    mainKey: z.string(),
    identityLinks: z.record(z.string(), names),
    store: z.string(),
    reset,
    resetByType: z.looseObject({ direct: reset, dm: reset, group: reset, thread: reset }).partial(),
    resetByChannel: z.record(z.string(), reset),
    resetTriggers: names,
    groupAdmins: names,
    language: z.enum(LANGUAGES),
    idleMinutes: z.int().min(1),
    dormantAfter: duration,
    sendPolicy,
    pruning,
  })
  .partial();

const binding = z.looseObject({
  agentId: z.string(),
  type: z.string().optional(),
  match: z
    .looseObject({
      channel: z.string(),
      accountId: id,
      peer: z.looseObject({ kind: z.string(), id }),
      guildId: id,
      teamId: id,
      roles: names,
    })
    .partial(),
  session: z.looseObject(scopes).partial().optional(),
});

const agentFields = {
  model: z.union([z.string(), z.looseObject({ primary: z.string() }).partial()]),
  workspace: z.string(),
  contextLimits: z.looseObject({ toolResultMaxChars: count }).partial(),
};
const agent = z.looseObject({ ...agentFields, id: z.string(), default: z.boolean() }).partial();

const agents = z
  .looseObject({
    list: z.array(agent),
    entries: z.record(z.string(), agent),
    ownership: z.string(),
    defaults: z
      .looseObject({
        ...agentFields,
        contextTokens: z.int().positive(),
        userTimezone: z.string(),
        maxConcurrent: z.int().min(1),
        subagents: z.looseObject({ maxChildrenPerAgent: count, maxTasksPerMessage: count }).partial(),
        timeoutSeconds: z.number().min(0),
        thinkingDefault: z.string(),
        systemAgent: z.looseObject({ agentId: z.string() }).partial(),
        contextPruning: pruning,
        compaction: compactionSchema,
      })
      .partial(),
  })
  .partial();

const access = { dmPolicy: z.string(), allowFrom: z.array(id), enabled: z.boolean() };
const dmAccess = z.looseObject({ ...access, policy: z.string() }).partial();
const account = z.looseObject({ ...access, dm: dmAccess }).partial();
const channel = account
  .extend({
    accounts: z.record(z.string(), account),
    defaultAccount: z.string(),
    historyLimit: count,
    dmHistoryLimit: count,
    dms: z.record(z.string(), z.looseObject({ historyLimit: count }).partial()),
  })
  .partial();

const credentials = { token: secretSchema, password: secretSchema };
const gateway = z
  .looseObject({
    mode: z.string(),
    port: z.int().min(1).max(65535),
    auth: z.looseObject({ mode: z.string(), ...credentials }).partial(),
    remote: z
      .looseObject({
        url: z.string(),
        tlsFingerprint: z.string(),
        edgeAuth: z.record(z.string(), secretSchema),
        ...credentials,
      })
      .partial(),
    tls: z.looseObject({ enabled: z.boolean(), certPath: z.string() }).partial(),
  })
  .partial();

const secretProvider = z.looseObject({ source: z.string(), path: z.string(), mode: z.string() }).partial();
const secrets = z
  .looseObject({
    providers: z.record(z.string(), secretProvider),
    defaults: z.looseObject({ file: z.string() }).partial(),
  })
  .partial();

const auth = z
  .looseObject({
    profiles: z.record(z.string(), z.looseObject({ provider: z.string(), mode: z.string() }).partial()),
    order: z.record(z.string(), names),
  })
  .partial();

/** The part of the config that clawscope reads. Everything else passes through untouched. */
export const settingsSchema = z
  .looseObject({
    session,
    bindings: z.array(binding),
    agents,
    channels: z.record(z.string(), channel.catch({})),
    messages: z.looseObject({ queue: queueSchema }).partial(),
    models: modelsSchema,
    tools: toolsSchema,
    logging: loggingSchema,
    gateway,
    secrets,
    auth,
  })
  .partial();

export type Settings = z.infer<typeof settingsSchema>;
export type Binding = z.infer<typeof binding>;
export type ResetSettings = z.infer<typeof reset>;
export type PruningSettings = z.infer<typeof pruning>;

export const PRUNING_KEYS: readonly string[] = Object.keys(pruningFields);
