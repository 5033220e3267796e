import { useMemo } from 'react';
import type { HistoryItem } from '../../inspect/history/history.ts';
import type { Fate } from '../../model/fate.ts';
import type { WaitingMessage } from '../../model/queue.ts';
import { SECOND } from '../../model/time.ts';
import { pendingMessageLines, streamingLines, workingLines } from '../../view/history.ts';
import type { Line } from '../../view/line.ts';
import { useNow, useStore } from '../hooks/use-stores.ts';
import { useShell } from '../shell/contexts.ts';
import type { PendingMessage } from '../stores/unsent.ts';

function isStored({ text, sentAt }: PendingMessage, items: readonly HistoryItem[]): boolean {
  const holds = ({ time = 0, utterances }: HistoryItem): boolean =>
    time >= sentAt - SECOND && (utterances?.some((said) => said.text.includes(text.trim())) ?? false);
  return items.some(holds);
}

/** What is not in the transcript yet: the turn that is running, and the messages that wait or are on their way. */
export function useLiveLines(
  sessionKey: string | undefined,
  items: readonly HistoryItem[],
  fates: readonly Fate[],
  width: number,
): Line[] {
  const { live, unsent } = useShell();
  const reply = useStore(live, ({ replies }) => replies.get(sessionKey ?? ''));
  const busy = useStore(live, (one) => one.activity.sessions.find(({ key }) => key === sessionKey));
  const activity = busy?.running ? busy : undefined;
  const pending = useStore(unsent, (one) => one.pending).filter(
    (one) => one.sessionKey === sessionKey && !isStored(one, items),
  );
  const streaming = useMemo(() => reply && streamingLines(reply, width), [reply, width]);
  const now = useNow();
  const turn =
    streaming ||
    (activity
      ? workingLines(
          activity,
          now,
          width,
          fates.find(({ outcome }) => outcome === 'running'),
        )
      : []);
  // The message that the turn answers comes before it, and those that wait come after.
  const { runningText, runningSince } = activity ?? {};
  const isJustStarting = runningText === undefined && runningSince === undefined;
  const answered = pending.filter(({ text, sentAt }, at) =>
    isJustStarting ? at === 0 : text === runningText || sentAt <= (runningSince ?? 0),
  );
  const waiting = (busy?.waiting ?? []).filter(({ text }) => !pending.some((one) => one.text === text));
  const later = [...waiting, ...pending.filter((one) => !answered.includes(one))];
  const linesOf = (messages: WaitingMessage[]): Line[] => messages.flatMap((one) => pendingMessageLines(one, width));
  return [...linesOf(answered), ...turn, ...linesOf(later)];
}
