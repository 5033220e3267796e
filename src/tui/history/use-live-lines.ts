import { useMemo } from 'react';
import type { HistoryItem } from '../../inspect/history.ts';
import { SECOND } from '../../model/time.ts';
import { pendingMessageLines, streamingLines, workingLines } from '../../view/history.ts';
import type { Line } from '../../view/line.ts';
import { useNow, useStore } from '../hooks/use-stores.ts';
import { useShell } from '../shell/contexts.ts';
import type { PendingMessage } from '../stores/outgoing.ts';

function isStored({ text, sentAt }: PendingMessage, items: readonly HistoryItem[]): boolean {
  const holds = ({ time = 0, utterances }: HistoryItem): boolean =>
    time >= sentAt - SECOND && (utterances?.some((said) => said.text.includes(text.trim())) ?? false);
  return items.some(holds);
}

/** What is not in the transcript yet: the turn that is running, and the operator's messages on their way. */
export function useLiveLines(sessionKey: string | undefined, items: readonly HistoryItem[], width: number): Line[] {
  const { live, outgoing } = useShell();
  const reply = useStore(live, ({ replies }) => replies.get(sessionKey ?? ''));
  const activity = useStore(live, (one) =>
    one.activity.sessions.find(({ key, running }) => running && key === sessionKey),
  );
  const pending = useStore(outgoing, (one) => one.pending).filter(
    (one) => one.sessionKey === sessionKey && !isStored(one, items),
  );
  const streaming = useMemo(() => reply && streamingLines(reply, width), [reply, width]);
  const now = useNow();
  const turn = streaming || (activity ? workingLines(activity, now, width) : []);
  // The message that the turn answers comes before it, and those that wait come after.
  const { runningText, runningSince } = activity ?? {};
  const isJustStarting = runningText === undefined && runningSince === undefined;
  const answered = pending.filter(({ text, sentAt }, at) =>
    isJustStarting ? at === 0 : text === runningText || sentAt <= (runningSince ?? 0),
  );
  const linesOf = (messages: PendingMessage[]): Line[] =>
    messages.flatMap(({ text }) => pendingMessageLines(text, width));
  return [...linesOf(answered), ...turn, ...linesOf(pending.filter((one) => !answered.includes(one)))];
}
