import { raiseMaxTokens } from '../../llm/failures.ts';
import { ModelFailure } from '../../llm/provider.ts';
import type { Failure } from '../../model/errors.ts';
import type { Item, Outcome } from '../../model/inbox.ts';
import { t } from '../../model/language.ts';
import { answerIn, type Message, promptTokens, toolCallsOf } from '../../model/message.ts';
import { sumOf } from '../../model/numbers.ts';
import type { Row } from '../../model/session.ts';
import { isModelReply, isSuccessfulCall } from '../../rules/turns/calls.ts';
import type { ModelContext } from './context.ts';
import { failedOutcome } from './outcome.ts';

const KEPT = t`The message is kept in the history.`;

export const answeredBy = (answer: Message | undefined, { id }: Item, { sessionId }: Row): Outcome => ({
  status: 'done',
  sessionId,
  reply: answerIn(answer?.content),
  traceId: id,
  ...(answer?.stopReason === 'length' && {
    note: t`The reply was cut off by max_tokens. ${raiseMaxTokens(answer.provider ?? '')}`,
  }),
});

/**
 * Brings the row and the log up to date with a turn's stored messages. It goes by those alone, so another process
 * can do it after a crash; `failure` only adds the hint.
 */
export async function recordTurn(
  { files, row, connection }: ModelContext,
  item: Item,
  messages: readonly Message[],
  failure?: Failure,
): Promise<Outcome> {
  const { model } = connection;
  const { sessionId } = row;
  const replies = messages.filter(({ role }) => role === 'assistant');
  const { stopReason, errorMessage = '' } = replies.at(-1) ?? {};
  const usage = replies.findLast(isSuccessfulCall)?.usage;
  const inputTokens = sumOf(replies, (reply) => reply.usage?.input ?? 0);
  const outputTokens = sumOf(replies, (reply) => reply.usage?.output ?? 0);
  await files.update(() => ({
    model: model.id,
    modelProvider: model.provider,
    contextTokens: model.window,
    inputTokens,
    outputTokens,
    // The provider answered without saying how large the context was.
    ...(!usage && replies.some(isModelReply) && { totalTokensFresh: false }),
    ...(usage && {
      totalTokens: promptTokens(usage),
      totalTokensFresh: true,
      cacheRead: usage.cacheRead,
      cacheWrite: usage.cacheWrite,
    }),
    status: stopReason === 'error' ? 'failed' : stopReason === 'aborted' ? 'killed' : 'done',
    lastRunError: stopReason === 'error' ? errorMessage : undefined,
    abortedLastRun: stopReason === 'aborted',
    endedAt: files.now(),
  }));

  if (stopReason === 'error') {
    files.log('turn.failed', item, { level: 'error', message: errorMessage });
    return failedOutcome(failure ?? new ModelFailure('provider-error', errorMessage, t`Try again.`), KEPT);
  }
  if (stopReason === 'aborted') {
    files.log('turn.aborted', item, { level: 'warn' });
    return { status: 'aborted', sessionId, note: t`The turn was aborted. ${KEPT}` };
  }
  const answers = replies.filter((reply) => toolCallsOf(reply).length === 0);
  const text = answers.map(({ content }) => answerIn(content)).join('\n\n');
  files.log('turn.completed', item, { inputTokens, outputTokens, text });
  return answeredBy(answers.at(-1), item, row);
}
