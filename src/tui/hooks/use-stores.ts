import { useSyncExternalStore } from 'react';
import type { Titles } from '../../inspect/sessions/titles.ts';
import type { Account } from '../../inspect/trace/account.ts';
import type { Finding } from '../../model/finding.ts';
import type { Observable } from '../../model/observable.ts';
import type { ActivityReport } from '../../model/queue.ts';
import type { Session } from '../../model/session.ts';
import type { Installation } from '../../storage/installation.ts';
import { useShell } from '../shell/contexts.ts';

/** Renders again when what `read` takes from the store is another value. */
export function useStore<Store extends Observable, T>(store: Store, read: (store: Store) => T): T {
  return useSyncExternalStore(store.subscribe, () => read(store));
}

export const useInstallation = (): Installation => useStore(useShell().catalog, ({ installation }) => installation);

export const useActivity = (): ActivityReport => useStore(useShell().live, ({ activity }) => activity);

/** Grows whenever the selected session's transcript may have changed. */
export const useTranscriptVersion = (): number => useStore(useShell().live, (live) => live.transcriptVersion);

/** The clock for reading. The component renders again as it moves on. */
export function useNow(): number {
  const { live, now } = useShell();
  useStore(live, ({ ticks }) => ticks);
  return now();
}

/** Everything that the doctor has found, worst first. */
export const useFindings = (): readonly Finding[] => useStore(useShell().monitor, ({ findings }) => findings);

/** A way to get a session's warnings and errors, worst first. */
export function useAlarmsOf(): (session: Session) => Finding[] {
  const { monitor } = useShell();
  useFindings();
  return (session) => monitor.findingsFor(session).filter(({ severity }) => severity !== 'info');
}

/** A way to find a listed session by its key. */
export function useSessionFinder(): (key: string | undefined) => Session | undefined {
  const { sessions } = useInstallation();
  return (key) => (key === undefined ? undefined : sessions.find((session) => session.key === key));
}

/** What became of the last day's messages. Undefined until the doctor's first look is complete. */
export const useAccount = (): Account | undefined =>
  useStore(useShell().monitor, ({ examination }) => examination?.account);

export function useTitles(): Titles {
  useInstallation();
  return useStore(useShell().monitor, ({ titles }) => titles);
}

export const useTitleOf = (session: Session | undefined): string | undefined =>
  useStore(useShell().monitor, ({ titles }) => session && titles.of(session));
