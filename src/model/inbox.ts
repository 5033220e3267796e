import * as z from 'zod';
import { inEnglish } from './language.ts';
import { fold } from './lenient.ts';
import { chatSchema } from './outbox.ts';
import { CHAT_TYPES } from './session.ts';

const optionalText = z.string().optional();

const addressSchema = z.object({
  channel: z.string(),
  peerId: z.string(),
  chatType: z.enum(CHAT_TYPES),
  accountId: optionalText,
  threadId: optionalText,
  guildId: optionalText,
  teamId: optionalText,
});

export const originSchema = z.discriminatedUnion('kind', [
  /** `queue` is the summary of what the cap dropped. */
  z.object({ kind: z.enum(['operator', 'queue']) }),
  z.object({ kind: z.literal('chat'), address: addressSchema, senderId: z.string(), senderName: optionalText }),
  z.object({ kind: z.enum(['cron', 'hook', 'node']), id: z.string() }),
  z.object({
    kind: z.literal('agent'),
    sessionKey: z.string(),
    /** How many agents have passed it on, to end a chain. */
    hops: z.number(),
    /** Their sessions. To stop one of them stops this too. */
    via: z.array(z.string()).optional(),
    /** The message that started the chain. Its session counts the work that comes of it. */
    root: z.object({ key: z.string(), agentId: z.string(), traceId: z.string() }).optional(),
  }),
]);

const itemSchema = z.object({
  /** Also the id of the entry that it becomes, which is how a crash is kept from repeating it. */
  id: z.uuid(),
  kind: z.enum(['message', 'create', 'reset', 'compact', 'end']),
  /** The message, the reason for a reset, or the instructions for a compaction. */
  text: z.string(),
  images: z.array(z.object({ mimeType: z.string(), data: z.string() })).optional(),
  origin: originSchema,
  /** The chat that gets the reply, for a message that did not come from one. */
  replyTo: chatSchema.optional(),
  /** As in the inbox's `seen`. */
  messageId: optionalText,
  acceptedAt: z.number(),
  /** The process that wants the outcome, and where that pid is valid. */
  awaitedBy: z.number().optional(),
  awaitedIn: optionalText,
  /** It may join the running turn. */
  steers: z.enum(['steer', 'steer-backlog']).optional(),
  extractive: z.boolean().optional(),
  /** A reset with a message behind it, whose reply is the only one. */
  isPrelude: z.boolean().optional(),
  /** What a created row starts with. */
  row: z.object({ label: optionalText, chatType: optionalText, spawnedBy: optionalText }).optional(),
});

const turnSchema = z.object({
  items: z.tuple([itemSchema], itemSchema),
  /** It waited for another, so the session was not idle. */
  wasQueued: z.boolean().optional(),
  startedAt: z.number().optional(),
  /** How often a process has taken it up. */
  starts: z.number().optional(),
  /** The transcript that the turn writes to, and its size before that. */
  start: z.object({ sessionId: optionalText, offset: z.number() }).optional(),
  stop: z.boolean().optional(),
  /** How many of the items had their reply before others steered in. */
  answered: z.number().optional(),
  /** What the turn waits to hear from the operator, who may be in any process. */
  question: z
    .object({ id: z.string(), text: z.string(), expiresAt: z.number(), isAllowed: z.boolean().optional() })
    .optional(),
});

export const outcomeSchema = z.object({
  status: z.enum(['done', 'accepted', 'dropped', 'duplicate', 'aborted', 'unchanged']),
  sessionId: optionalText,
  reply: optionalText,
  /** The latest message that the reply answers. Messages that shared a turn share it. */
  traceId: optionalText,
  note: optionalText,
  error: z.object({ code: z.string(), message: z.string(), hint: z.string(), refused: z.boolean() }).optional(),
});

/** For what is stored. A reply is the model's, and stays as it is. */
export const outcomeInEnglish = ({ note, error, ...rest }: Outcome): Outcome => ({
  ...rest,
  note: note && inEnglish(note),
  error: error && { ...error, message: inEnglish(error.message), hint: inEnglish(error.hint) },
});

/** Everything that one session has accepted and not yet finished. */
export const inboxSchema = z.object({
  key: z.string(),
  agentId: z.string(),
  turn: turnSchema.optional(),
  waiting: z.array(itemSchema).default([]),
  drainsAt: z.number().optional(),
  dropped: z.number().default(0),
  /** What `drop: "summarize"` has yet to tell the model. */
  overflow: z
    .object({
      count: z.number(),
      lines: z.array(z.string()),
      unquoted: z.array(z.tuple([z.string(), z.number()])).optional(),
    })
    .optional(),
  outcomes: z
    .array(
      z.object({
        id: z.string(),
        pid: z.number(),
        pidSpace: optionalText,
        at: z.number().optional(),
        outcome: outcomeSchema,
        translated: outcomeSchema.optional(),
      }),
    )
    .default([]),
  /** The latest message ids, so that a repeated one runs once. */
  seen: z.array(z.string()).default([]),
  /** For this session's latest messages, how much agents have handed on because of each, and who spawned a child. */
  tasks: z.array(z.object({ traceId: z.string(), count: z.number(), spawners: z.array(z.string()) })).optional(),
});

export type Origin = z.infer<typeof originSchema>;
export type Item = z.infer<typeof itemSchema>;
export type ClaimedTurn = z.infer<typeof turnSchema>;
export type Outcome = z.infer<typeof outcomeSchema>;
export interface Dropped {
  item: Item;
  note: string;
}
/** `justDropped` is what a change took out of the queue, until the inbox's file has put it away. */
export type Inbox = z.infer<typeof inboxSchema> & { justDropped?: Dropped[] };

export const hasWork = ({ turn, waiting }: Inbox): boolean => turn !== undefined || waiting.length > 0;

export const isMessage = ({ kind }: Item): boolean => kind === 'message';

/** `telegram:123`, `cron:nightly`, `operator`, or the key of the session that sent it. */
export function senderOf(origin: Origin): string {
  if (origin.kind === 'chat') return `${fold(origin.address.channel)}:${origin.senderId}`;
  if (origin.kind === 'agent') return origin.sessionKey;
  return 'id' in origin ? `${origin.kind}:${origin.id}` : origin.kind;
}
