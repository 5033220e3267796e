import * as z from 'zod';
import { boolean, epochMs, lenient, number, parseJson, text } from './lenient.ts';
import { savedNumber } from './saved-numbers.ts';

/** `text`, `image`, `thinking`, `toolCall`, or a type this version has never met. */
const blockSchema = z.looseObject({
  type: z.string(),
  text,
  thinking: text,
  thinkingSignature: text,
  id: text,
  name: text,
  arguments: z.unknown().optional(),
  data: text,
  mimeType: text,
});

export const contentSchema = lenient(z.union([z.array(blockSchema.catch({ type: 'unreadable' })), z.string()]));

const amount = lenient(z.preprocess(savedNumber, z.number().min(0).max(Number.MAX_SAFE_INTEGER)));
const tokenFields = { input: amount, output: amount, cacheRead: amount, cacheWrite: amount };
const usageSchema = z.looseObject({
  ...tokenFields,
  totalTokens: number,
  cost: lenient(z.looseObject({ ...tokenFields, total: amount })),
});

/** Where OpenClaw records a sender since 2026.7. The built-in engine records it there too. */
export const senderRecordSchema = z.looseObject({
  senderId: lenient(z.union([z.string(), z.number()])),
  senderName: text,
  senderUsername: text,
  senderIsOwner: boolean,
  senderIdentity: lenient(z.looseObject({ pluginId: text })),
  /** Attached files. `data` is never stored: it is an image's Base64, once read from the media folder. */
  media: lenient(z.array(lenient(z.looseObject({ url: text, contentType: text, data: text })))),
  /** What the model was sent in place of the first text, as after a prompt hook. */
  modelPromptProjection: lenient(z.looseObject({ version: number, text })),
  /** On a message that was steered into a running turn. */
  steerTargetRunId: text,
  transport: lenient(z.looseObject({ channel: text, messageId: text, clients: lenient(z.array(z.unknown())) })),
});

/** `user`, `assistant`, `toolResult`, or another role. */
export const messageSchema = z.looseObject({
  role: z.string(),
  content: contentSchema,
  timestamp: epochMs,
  api: text,
  provider: text,
  model: text,
  usage: lenient(usageSchema),
  responseId: text,
  stopReason: text,
  errorMessage: text,
  toolCallId: text,
  toolName: text,
  isError: boolean,
  details: lenient(z.looseObject({ status: text, exitCode: number })),
  provenance: lenient(z.looseObject({ kind: text, sourceSessionKey: text, sourceTool: text })),
  __openclaw: lenient(senderRecordSchema),
});

export type Block = z.infer<typeof blockSchema>;
export type Content = z.infer<typeof contentSchema>;
export type Usage = z.infer<typeof usageSchema>;
export type Message = z.infer<typeof messageSchema>;

export const textBlock = (value: string): Block => ({ type: 'text', text: value });

export function blocksOf(content: Content): Block[] {
  return typeof content === 'string' ? [textBlock(content)] : (content ?? []);
}

export function textOf(content: Content): string {
  if (typeof content === 'string') return content;
  if (content?.length === 1 && content[0]?.type === 'text') return content[0].text ?? '';
  return (content ?? []).flatMap((block) => (block.type === 'text' ? (block.text ?? '') : [])).join('\n');
}

/** OpenAI's models mark what they say on the way to an answer. It is stored where OpenClaw stores it. */
export function phaseOf({ textSignature }: Block): 'commentary' | 'final_answer' | undefined {
  const { phase } = Object(typeof textSignature === 'string' && parseJson(textSignature));
  return phase === 'commentary' || phase === 'final_answer' ? phase : undefined;
}

/** What is meant for the person. */
export const answerIn = (content: Content): string =>
  textOf(blocksOf(content).filter((block) => phaseOf(block) !== 'commentary')) || textOf(content);

export const toolCallsOf = (message: Message): Block[] =>
  blocksOf(message.content).filter(({ type }) => type === 'toolCall');

/** 2026.3 leaves `isError` false when a command fails. */
export const isFailedResult = ({ isError, details }: Message): boolean =>
  isError === true || details?.status === 'error' || (details?.exitCode ?? 0) !== 0;

/** The size of the context at that call. */
export const promptTokens = (usage: Usage | undefined): number =>
  (usage?.input ?? 0) + (usage?.cacheRead ?? 0) + (usage?.cacheWrite ?? 0);

export const withText = (message: Message, value: string): Message => ({ ...message, content: [textBlock(value)] });

export const isThinking = ({ type }: Block): boolean => type === 'thinking' || type === 'redacted_thinking';
