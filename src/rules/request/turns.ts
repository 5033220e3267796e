import { fold, own } from '../../model/lenient.ts';
import { blocksOf, isFailedCall, type Message, textOf, withText } from '../../model/message.ts';
import { counted } from '../../model/numbers.ts';
import { restOfKey } from '../keys.ts';
import { type Edit, isHistory, type Pending, type Setting, type Step } from './step.ts';

const FOLD_MARKER = '[Queued user message that arrived while the previous turn was still active]';

/** The user message that is the transcript's very last entry, when a new one is about to follow it. */
function unanswered(messages: readonly Pending[], { branch, isPromptNew }: Setting): Message | undefined {
  const last = messages.at(-2)?.message;
  return isPromptNew && last?.role === 'user' && last === branch.at(-1)?.message ? last : undefined;
}

export const dropUnanswered: Step = (messages, setting) =>
  unanswered(messages, setting) ? [{ at: messages.length - 2, action: 'dropped', reason: 'never answered' }] : [];

export const foldUnanswered: Step = (messages, setting) => {
  const [orphan, prompt] = [unanswered(messages, setting), messages.at(-1)?.message];
  if (!orphan || !prompt) return [];
  const [earlier, text] = [textOf(orphan.content).trim(), textOf(prompt.content)];
  const at = messages.length - 1;
  const merged: Edit = { at: at - 1, action: 'merged', reason: 'never answered: folded into the new message' };
  if (earlier === '' || `\n${text}\n`.includes(`\n${earlier}\n`)) return [merged];
  const message = withText(prompt, `${FOLD_MARKER}\n${earlier}\n\n${text}`);
  return [merged, { at, action: 'edited', reason: 'takes in an unanswered message', message }];
};

function joinRun(run: Message[], last: Message): Message {
  // A failed call's tool calls have no results.
  const content = run.flatMap((message) =>
    blocksOf(message.content).filter(({ type }) => type !== 'toolCall' || !isFailedCall(message)),
  );
  return { ...last, content };
}

/** Neighbours of one role become one message, with the time and the outcome of the last. */
export const mergeAdjacent =
  (role: string): Step =>
  (messages) => {
    const joins = (pending?: Pending): boolean => pending?.message.role === role && isHistory(pending);
    const edits: Edit[] = [];
    let run: Message[] = [];
    for (const [at, pending] of messages.entries()) {
      if (!joins(pending)) continue;
      run.push(pending.message);
      if (joins(messages[at + 1])) {
        edits.push({ at, action: 'merged', reason: `joined with the next ${role} message` });
        continue;
      }
      const reason = `takes in ${counted(run.length - 1, 'message')} before it`;
      if (run.length > 1) edits.push({ at, action: 'edited', reason, message: joinRun(run, pending.message) });
      run = [];
    }
    return edits;
  };

/** The channel is read from the key, so `main` and `direct:<peer>` have no limit. */
export function historyLimitOf({ session, settings }: Pick<Setting, 'session' | 'settings'>): number | undefined {
  const [channelName, kind, ...peer] = restOfKey(session.key).split(':');
  const channel = own(settings.channels, fold(channelName));
  if (kind === 'group' || kind === 'channel') return channel?.historyLimit;
  if (kind !== 'direct' && kind !== 'dm') return undefined;
  const id = peer.join(':').replace(/:(thread|topic):\d+$/, '');
  return own(channel?.dms, id)?.historyLimit ?? channel?.dmHistoryLimit;
}

export const limitHistory =
  ({ sparesSummary }: { sparesSummary: boolean }): Step =>
  (messages, setting) => {
    const limit = historyLimitOf(setting);
    const turns = messages.flatMap((pending, at) => (pending.message.role === 'user' && isHistory(pending) ? at : []));
    if (!limit || turns.length <= limit) return [];
    const reason = `beyond the history limit of ${counted(limit, 'turn')}`;
    return messages
      .slice(0, turns.at(-limit))
      .flatMap(({ message }, at) =>
        sparesSummary && message.role === 'compactionSummary' ? [] : { at, action: 'dropped', reason },
      );
  };
