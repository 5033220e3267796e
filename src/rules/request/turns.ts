import { t } from '../../model/language.ts';
import { fold, own } from '../../model/lenient.ts';
import { blocksOf, type Message, textOf, withText } from '../../model/message.ts';
import { counted } from '../../model/numbers.ts';
import { restOfKey } from '../keys.ts';
import { isFailedCall } from '../turns/calls.ts';
import { type Edit, isHistory, type Pending, type Setting, type Step } from './step.ts';
import { bindsThinkingToPrompt } from './thinking.ts';

/** Where the unanswered message is. The prompt comes right after it. */
const placeOfUnanswered = (messages: readonly Pending[], { unanswered }: Setting): number =>
  unanswered ? messages.findLastIndex(({ message }) => message === unanswered) : -1;

export const dropUnanswered: Step = (messages, setting) => {
  const at = placeOfUnanswered(messages, setting);
  return at < 0 ? [] : [{ at, action: 'dropped', reason: t`never answered` }];
};

export const foldUnanswered: Step = (messages, setting) => {
  const at = placeOfUnanswered(messages, setting);
  const prompt = messages[at + 1]?.message;
  if (at < 0 || !prompt) return [];
  const [earlier, text] = [textOf(setting.unanswered?.content).trim(), textOf(prompt.content)];
  const merged: Edit = { at, action: 'merged', reason: t`never answered: folded into the new message` };
  if (earlier === '' || `\n${text}\n`.includes(`\n${earlier}\n`)) return [merged];
  const message = withText(prompt, `${setting.rules.foldMarker}\n${earlier}\n\n${text}`);
  return [merged, { at: at + 1, action: 'edited', reason: t`takes in an unanswered message`, message }];
};

/** A joined reply counts as written by the first one's model. */
function joinRun(run: Message[], last: Message): Message {
  // A failed call's tool calls have no results.
  const content = run.flatMap((message) =>
    blocksOf(message.content).filter(({ type }) => type !== 'toolCall' || !isFailedCall(message)),
  );
  return last.role === 'assistant'
    ? { ...last, ...run[0], stopReason: last.stopReason, content }
    : { ...last, content };
}

/** Neighbours of one role become one message, with the outcome of the last. */
const mergeAdjacent =
  (role: string): Step =>
  (messages) => {
    const joins = (pending?: Pending): boolean => pending?.message.role === role && isHistory(pending);
    const edits: Edit[] = [];
    let run: Message[] = [];
    for (const [at, pending] of messages.entries()) {
      if (!joins(pending)) continue;
      run.push(pending.message);
      if (joins(messages[at + 1])) {
        edits.push({ at, action: 'merged', reason: t`joined with the next ${role} message` });
        continue;
      }
      const reason = t`takes in ${counted(run.length - 1, 'message')} before it`;
      if (run.length > 1) edits.push({ at, action: 'edited', reason, message: joinRun(run, pending.message) });
      run = [];
    }
    return edits;
  };

export const mergeReplies: Step = mergeAdjacent('assistant');

export const mergeUsers: Step = (messages, setting) =>
  bindsThinkingToPrompt(setting) ? [] : mergeAdjacent('user')(messages, setting);

/** The channel is read from the key, so `main` and `direct:<peer>` have no limit. */
export function historyLimitOf({ session, settings }: Pick<Setting, 'session' | 'settings'>): number | undefined {
  const [channelName, kind, ...peer] = restOfKey(session.key).split(':');
  const channel = own(settings.channels, fold(channelName));
  if (kind === 'group' || kind === 'channel') return channel?.historyLimit;
  if (kind !== 'direct' && kind !== 'dm') return undefined;
  const id = peer.join(':').replace(/:(thread|topic):\d+$/, '');
  return own(channel?.dms, id)?.historyLimit ?? channel?.dmHistoryLimit;
}

/** With `slack`, the history may grow by that share of the limit before it is cut back, which spares the cache. */
export const limitHistory =
  ({ sparesSummary, slack = 0 }: { sparesSummary: boolean; slack?: number }): Step =>
  (messages, setting) => {
    const limit = historyLimitOf(setting);
    const turns = messages.flatMap((pending, at) => (pending.message.role === 'user' && isHistory(pending) ? at : []));
    if (!limit || turns.length <= limit) return [];
    const reason = t`beyond the history limit of ${counted(limit, 'turn')}`;
    const kept = limit + ((turns.length - limit) % (Math.ceil(limit * slack) + 1));
    if (kept === turns.length) return [];
    return messages
      .slice(0, turns.at(-kept))
      .flatMap(({ message }, at) =>
        sparesSummary && message.role === 'compactionSummary' ? [] : { at, action: 'dropped', reason },
      );
  };
