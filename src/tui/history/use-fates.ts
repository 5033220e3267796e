import { useMemo } from 'react';
import type { HistoryItem } from '../../inspect/history/history.ts';
import { isOfSession, traceSession } from '../../inspect/trace/who.ts';
import type { Fate } from '../../model/fate.ts';
import type { Session } from '../../model/session.ts';
import { useLoad } from '../hooks/use-load.ts';
import { useAccount, useInstallation } from '../hooks/use-stores.ts';
import { useShell } from '../shell/contexts.ts';

/** What became of a session's messages: the last day's, and older ones on screen whose turn left no answer. */
export function useFates(session: Session | undefined, items: readonly HistoryItem[] = []): readonly Fate[] {
  const { now } = useShell();
  const installation = useInstallation();
  const account = useAccount();
  const isUnexplained = ({ turns, time = Infinity }: HistoryItem): boolean =>
    time < (account?.since ?? 0) && turns.some(({ startedBy, ending }) => startedBy === 'person' && ending === 'open');
  const since = items.find(isUnexplained)?.time;
  const older = useLoad({
    of: [session?.key, session?.store, since],
    isUnhurried: true,
    work:
      session &&
      since !== undefined &&
      (({ signal }) => traceSession(installation, session, { since, now: now(), signal })),
  }).value;
  return useMemo(() => {
    const recent = session && account ? account.fates.filter(isOfSession(session)) : [];
    const from = recent[0]?.at ?? Infinity;
    return [...(older?.fates.filter(({ at }) => at < from) ?? []), ...recent];
  }, [session, account, older]);
}
