import { t } from '../../model/language.ts';
import {
  type Block,
  blocksOf,
  isThinking,
  type Message,
  textBlock,
  textOf,
  toolCallsOf,
  withText,
} from '../../model/message.ts';
import { isFailedCall } from '../turns/calls.ts';
import { type Edit, isHistory, type Pending, rewriteEach, type Step } from './step.ts';
import { takesEarlierThinking } from './thinking.ts';

const MISSING_RESULT =
  '[openclaw] missing tool result in session history; inserted synthetic error result for transcript repair.';

const NATIVE_IDS = { anthropic: /^toolu_\w+$/, kimi: /^functions\.[\w-]+:\d+$/ };

const plain = (id = ''): string => id.replace(/[^a-zA-Z0-9]/g, '');

function renameCalls(messages: readonly Pending[], rename: (id: string, caller: Pending) => string): Edit[] {
  const names = new Map<string | undefined, string>();
  return rewriteEach(messages, 'edited', t`tool ids keep only letters and digits`, (pending) => {
    const { message } = pending;
    if (message.role === 'toolResult') {
      const toolCallId = names.get(message.toolCallId) ?? message.toolCallId;
      return toolCallId !== message.toolCallId && { ...message, toolCallId };
    }
    const calls = toolCallsOf(message);
    for (const { id } of calls) names.set(id, rename(id ?? '', pending));
    if (calls.every(({ id }) => id === names.get(id))) return undefined;
    const content = blocksOf(message.content).map((block) =>
      block.type === 'toolCall' ? { ...block, id: names.get(block.id) } : block,
    );
    return { ...message, content };
  });
}

export const plainToolIds: Step = (messages) => renameCalls(messages.filter(isHistory), plain);

/**
 * Anthropic gets its own ids back as they are, and those that stand beside signed thinking. The history's are
 * rewritten early, so stored cuts go by the new ids, and the running turn's late.
 */
export const plainForeignIds =
  ({ ofHistory }: { ofHistory: boolean }): Step =>
  (messages, setting) => {
    const { provider, api } = setting.model;
    if (api !== 'anthropic-messages' && api !== 'openai-completions') return [];
    const sparesThinking = api === 'anthropic-messages' && takesEarlierThinking(setting);
    return renameCalls(ofHistory ? messages.filter(isHistory) : messages, (id, { message }) => {
      const isNative = NATIVE_IDS.kimi.test(id) || (provider === 'anthropic' && NATIVE_IDS.anthropic.test(id));
      return isNative || (sparesThinking && blocksOf(message.content).some(isThinking)) ? id : plain(id).slice(0, 40);
    });
  };

export const rewordMissingResults: Step = (messages, { model }) =>
  rewriteEach(messages, 'edited', t`the stand-in for a missing result is reworded`, ({ message, entry }) => {
    const { role, isError, details, content } = message;
    if (role !== 'toolResult' || !isError || model.api === 'openai-completions') return undefined;
    // One that pruning has cleared has lost its flag.
    const isFlagged =
      details?.openclawSyntheticMissingToolResult && textOf(content) === textOf(entry?.message?.content);
    const isStandIn = Boolean(isFlagged) || textOf(content) === MISSING_RESULT;
    return isStandIn && withText(message, model.api.endsWith('-responses') ? 'aborted' : 'No result provided');
  });

const standIn = (call: Block): Message => ({
  role: 'toolResult',
  toolCallId: call.id,
  toolName: call.name,
  content: [textBlock(MISSING_RESULT)],
  isError: true,
});

/** The first result of each call id between the message at `at` and the next assistant message. */
function resultsAfter(messages: readonly Pending[], at: number): Map<string | undefined, number> {
  const results = new Map<string | undefined, number>();
  for (let next = at + 1; next < messages.length; next++) {
    const { role, toolCallId } = messages[next]?.message ?? {};
    if (role === 'assistant') break;
    if (role === 'toolResult' && !results.has(toolCallId)) results.set(toolCallId, next);
  }
  return results;
}

/** Providers refuse a request unless every call is followed at once by its result, and every result follows a call. */
export const pairToolCalls: Step = (messages) => {
  const edits: Edit[] = [];
  const paired = new Set<number>();
  for (const [at, { message }] of messages.entries()) {
    if (message.role !== 'assistant' || isFailedCall(message)) continue;
    const results = resultsAfter(messages, at);
    let [lastInPlace, isInOrder] = [at, true];
    for (const call of toolCallsOf(message)) {
      const found = results.get(call.id);
      results.delete(call.id);
      isInOrder &&= found === lastInPlace + 1;
      if (found !== undefined) paired.add(found);
      if (isInOrder) lastInPlace++;
      else if (found !== undefined)
        edits.push({ at: found, action: 'moved', after: lastInPlace, reason: t`to its call` });
      else edits.push({ at: lastInPlace, action: 'added', reason: t`the call has no result`, message: standIn(call) });
    }
  }
  const strays = messages.flatMap(({ message }, at): Edit | [] =>
    message.role === 'toolResult' && !paired.has(at) ? { at, action: 'dropped', reason: t`answers no call` } : [],
  );
  return [...edits, ...strays];
};
