import { t } from '../../model/language.ts';
import { type Block, blocksOf, isThinking, type Message, textOf, toolCallsOf, withText } from '../../model/message.ts';
import { isFailedCall, isNoReply } from '../turns/calls.ts';
import { dropWhere, type Edit, isHistory, rewriteEach, type Step } from './step.ts';

const NO_CONTENT = '[assistant turn failed before producing content]';
const FAILURE_NOTICE =
  '[This turn failed before it completed. Do not redo its work without confirming with the user first.]';

const saysNothing = ({ type, text = '' }: Block): boolean => type === 'text' && ['', NO_CONTENT].includes(text.trim());
const isEmptyReply = ({ role, content }: Message): boolean =>
  role === 'assistant' && blocksOf(content).every(saysNothing);

export const dropSilentReplies: Step = (messages, { rules }) =>
  messages.flatMap(({ message }, at): Edit | [] => {
    const blocks = message.role === 'assistant' ? blocksOf(message.content) : [];
    const content = blocks.filter(({ text }) => text === undefined || !isNoReply(text));
    if (content.length === blocks.length) return [];
    const reason = t`a silent reply is not sent`;
    const isSpent = rules.overlooksThinking ? content.every(isThinking) : content.length === 0;
    return isSpent
      ? { at, action: 'dropped', reason }
      : { at, action: 'edited', reason, message: { ...message, content } };
  });

export const dropEmptyReplies: Step = dropWhere(t`a reply with nothing in it`, isEmptyReply);

/** One that ended in an error holds its place with a note, unless the history ends with it. */
export const fillEmptyFailures: Step = (messages) => {
  const history = messages.filter(isHistory);
  const lastReal = history.findLastIndex(({ message }) => !isEmptyReply(message));
  return history.flatMap(({ message }, at): Edit | [] => {
    if (!isEmptyReply(message)) return [];
    return at < lastReal &&
      message.stopReason === 'error' &&
      blocksOf(message.content).every(({ text }) => text?.trim())
      ? { at, action: 'edited', reason: t`the call failed`, message: withText(message, NO_CONTENT) }
      : { at, action: 'dropped', reason: t`a reply with nothing in it` };
  });
};

export const noteFailures: Step = (messages) =>
  rewriteEach(messages, 'cut', t`the call failed: a notice takes its place`, ({ message }) => {
    const brokeOff = message.role === 'assistant' && isFailedCall(message) && toolCallsOf(message).length === 0;
    return (
      brokeOff && textOf(message.content).trim() !== '' && { ...withText(message, FAILURE_NOTICE), stopReason: 'stop' }
    );
  });
