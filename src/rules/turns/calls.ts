import type { Entry } from '../../model/entry.ts';
import { type Message, promptTokens, toolCallsOf, type Usage } from '../../model/message.ts';
import { sideCallOf } from '../../model/side-call.ts';

export const HEARTBEAT_REPLY = 'HEARTBEAT_OK';
const NO_REPLY = /^\s*(?:\p{P}{0,8}NO_REPLY(?:\s+NO_REPLY){0,8}\p{P}{0,8}|\{\s*"action"\s*:\s*"NO_REPLY"\s*\})\s*$/iu;

export const isNoReply = (text: string): boolean => NO_REPLY.test(text);

/** A reply that is never delivered. */
export const isSilent = (text: string): boolean => ['', HEARTBEAT_REPLY].includes(text.trim()) || isNoReply(text);

/** Command output and delivery copies are stored as assistant messages, though no model wrote them. */
export const isInjected = (message: Message): boolean =>
  message.provider === 'openclaw' || message.model === 'gateway-injected' || message.model === 'delivery-mirror';

export const isCall = (message: Message | undefined): boolean => message?.role === 'assistant' && !isInjected(message);

export const isFailedCall = ({ stopReason }: Message): boolean => stopReason === 'error' || stopReason === 'aborted';

export const isModelReply = (message: Message | undefined): boolean =>
  message !== undefined && isCall(message) && !isFailedCall(message);

/** A reply whose usage was reported. */
export const isSuccessfulCall = (message: Message): boolean => isModelReply(message) && promptTokens(message.usage) > 0;

/** A reply with no tool call left to run. */
export const isFinalReply = (message: Message | undefined): boolean =>
  message !== undefined &&
  isModelReply(message) &&
  message.stopReason !== 'toolUse' &&
  toolCallsOf(message).length === 0;

export const TOKEN_KINDS = ['input', 'output', 'cacheRead', 'cacheWrite'] as const;

export const totalTokensOf = (usage: Usage | undefined): number => promptTokens(usage) + (usage?.output ?? 0);

/** The call that an entry records, a summary's too. One that succeeded without tokens did not have its usage reported. */
export function paidCallIn(entry: Entry): Message | undefined {
  const call = entry.message ?? sideCallOf(entry);
  if (!call || !isCall(call)) return undefined;
  return totalTokensOf(call.usage) > 0 || (call.usage && !isFailedCall(call)) ? call : undefined;
}

export const addedUsage = (a: Usage = {}, b: Usage = {}): Usage => ({
  input: (a.input ?? 0) + (b.input ?? 0),
  output: (a.output ?? 0) + (b.output ?? 0),
  cacheRead: (a.cacheRead ?? 0) + (b.cacheRead ?? 0),
  cacheWrite: (a.cacheWrite ?? 0) + (b.cacheWrite ?? 0),
  cost: { total: (a.cost?.total ?? 0) + (b.cost?.total ?? 0) },
});
