import { type Block, blocksOf, isFailedCall, type Message, textBlock, toolCallsOf } from '../../model/message.ts';
import { type Edit, isHistory, type Pending, rewriteEach, type Step } from './step.ts';

const MISSING_RESULT =
  '[openclaw] missing tool result in session history; inserted synthetic error result for transcript repair.';

export const plainToolIds: Step = (messages) => {
  const plain = (id = ''): string => id.replace(/[^a-zA-Z0-9]/g, '');
  return rewriteEach(messages, 'edited', 'tool ids keep only letters and digits', (pending) => {
    const { message } = pending;
    if (!isHistory(pending)) return undefined;
    const { toolCallId } = message;
    if (toolCallId && toolCallId !== plain(toolCallId)) return { ...message, toolCallId: plain(toolCallId) };
    if (toolCallsOf(message).every(({ id }) => id === plain(id))) return undefined;
    const content = blocksOf(message.content).map((block) =>
      block.type === 'toolCall' ? { ...block, id: plain(block.id) } : block,
    );
    return { ...message, content };
  });
};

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
        edits.push({ at: found, action: 'moved', after: lastInPlace, reason: 'to its call' });
      else edits.push({ at: lastInPlace, action: 'added', reason: 'the call has no result', message: standIn(call) });
    }
  }
  const strays = messages.flatMap(({ message }, at): Edit | [] =>
    message.role === 'toolResult' && !paired.has(at) ? { at, action: 'dropped', reason: 'answers no call' } : [],
  );
  return [...edits, ...strays];
};
