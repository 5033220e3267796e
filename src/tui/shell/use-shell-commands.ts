import { useEffect, useMemo, useState } from 'react';
import { t } from '../../model/language.ts';
import { redact } from '../../model/secrets.ts';
import type { DialogCommands } from '../dialogs/types.ts';
import type { Stores } from '../stores/stores.ts';
import type { Shell } from './contexts.ts';
import type { NavigationCommands } from './use-navigation.ts';
import type { NoticeCommands } from './use-notice.ts';

/** Pasted into a terminal, these would act as keys. */
const CONTROLS = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Puts the shell together from its parts. */
export function useShellCommands(
  stores: Stores,
  navigation: NavigationCommands,
  dialogs: DialogCommands,
  notices: NoticeCommands,
): Shell {
  const [waiters, setWaiters] = useState<readonly (() => void)[]>([]);
  useEffect(() => {
    for (const resolve of waiters) resolve();
  }, [waiters]);

  return useMemo((): Shell => {
    const unresolved = new Set<() => void>();
    return {
      ...stores,
      ...navigation,
      ...dialogs,
      ...notices,
      committed: () =>
        new Promise((resolve) => {
          const waiter = (): void => void (unresolved.delete(waiter) && resolve());
          setWaiters([...unresolved.add(waiter)]);
        }),
      perform(action) {
        const reason = action?.disabledReason?.();
        if (reason) notices.notify(`${action?.label}: ${reason}`, 'warn');
        else (async () => action?.run())().catch(notices.report);
      },
      async copy(text, what) {
        const hasArrived = await stores.loads.track(
          stores.terminal.toClipboard(redact(redact(text).replace(CONTROLS, ''))),
        );
        if (hasArrived) notices.notify(t`Copied ${what}.`, 'good');
        else notices.notify(t`Asked the terminal to copy ${what}. Some terminals ignore that.`);
      },
    };
  }, [stores, navigation, dialogs, notices]);
}
