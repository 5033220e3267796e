import { useApp } from 'ink';
import { useEffect, useEffectEvent } from 'react';
import { hasOnlyNewest } from '../../inspect/catalog.ts';
import { transcriptOf } from '../../storage/installation.ts';
import { useActivity, useInstallation, useStore, useTranscriptVersion } from '../hooks/use-stores.ts';
import { useActions } from '../keys/use-actions.ts';
import { useKeyboard } from '../keys/use-keyboard.ts';
import { GLOBAL_ACTIONS } from '../registry.ts';
import { useShell } from './contexts.ts';
import type { Navigation } from './use-navigation.ts';

/** Draws nothing. It keeps the stores running, and listens for the keys that work everywhere. */
export function Background({ navigation }: { navigation: Navigation }): null {
  const shell = useShell();
  const { catalog, controller, live, monitor, loads, report } = shell;
  const { suspendTerminal } = useApp();
  const [installation, activity, access] = [useInstallation(), useActivity(), useStore(live, (one) => one.access)];
  const { session } = navigation.selection;
  useKeyboard();
  useActions(
    GLOBAL_ACTIONS,
    { shell, installation, activity, access, session, navigation, suspendTerminal },
    { isGlobal: true },
  );

  useEffect(() => {
    catalog.start();
    const stopLive = live.start(report);
    let isOver = false;
    async function examine(): Promise<unknown> {
      if (hasOnlyNewest(catalog.installation)) await catalog.refresh();
      if (isOver) return undefined;
      monitor.start();
      return Promise.all([monitor.refresh(), controller.recover()]);
    }
    loads.track(examine(), true).catch(report);
    return () => {
      isOver = true;
      stopLive();
      monitor.stop();
      catalog.stop();
    };
  }, [catalog, controller, live, monitor, loads, report]);

  const transcript = session && transcriptOf(installation, session);
  const watched = transcript && `${transcript.file} ${transcript.sessionId}`;
  const watch = useEffectEvent(() => transcript && live.watch(transcript));
  useEffect(() => (watched ? watch() : undefined), [watched]);
  const transcriptVersion = useTranscriptVersion();
  useEffect(() => {
    monitor.selected = session;
  }, [monitor, session]);
  useEffect(() => void (transcriptVersion > 0 && monitor.outdate()), [monitor, transcriptVersion]);
  return null;
}
