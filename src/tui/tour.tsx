import { type ReactElement, useEffect, useState } from 'react';
import { KEYS, WRONGLY_LINKED } from '../demo/cast.ts';
import type { Demo } from '../demo/demo.ts';
import { t } from '../model/language.ts';
import { spread } from '../view/layout.ts';
import { inTone, line } from '../view/line.ts';
import { Lines } from './components/lines.tsx';
import { cure } from './control/cure.ts';
import { useSessionFinder, useStore } from './hooks/use-stores.ts';
import type { Action } from './keys/keymap.ts';
import { useActions } from './keys/use-actions.ts';
import { type Shell, usePane, useShell } from './shell/contexts.ts';

interface Stop {
  /** At most 57 columns, to fit the banner at 80. */
  caption: string;
  sessionKey: string;
  pane: string;
  /** The ids of the actions to run there. */
  runs?: string[];
  plays?(demo: Demo, shell: Shell): Promise<void> | void;
}

const STOPS: readonly Stop[] = [
  {
    caption: t`Watch a session live. 1 lists them all.`,
    sessionKey: KEYS.support,
    pane: 'history',
    plays: (demo) => demo.playQuestion(),
  },
  {
    caption: t`What pruning would cut. p compares, $ prices it.`,
    sessionKey: KEYS.incident,
    pane: 'context',
    runs: ['undo', 'pruning'],
  },
  { caption: t`Why did Alice get Bob's figures? One config line.`, sessionKey: KEYS.mixedUp, pane: 'routes' },
  {
    caption: t`Messages that arrive during a turn wait here.`,
    sessionKey: KEYS.release,
    pane: 'queue',
    plays: (demo) => demo.playBurst(),
  },
  {
    caption: t`Every write says what it keeps. Then try i, and X.`,
    sessionKey: KEYS.rightlyLinked,
    pane: 'history',
    runs: ['compact'],
  },
  { caption: t`The doctor names cause and fix. ? lists every key.`, sessionKey: KEYS.mixedUp, pane: 'doctor' },
  {
    caption: t`F cures a finding. Bob is not Alice: y ends the leak.`,
    sessionKey: KEYS.mixedUp,
    pane: 'doctor',
    plays: (_, shell) =>
      cure(
        shell,
        shell.monitor.findings.filter(({ code }) => code === 'suspect-link'),
        [WRONGLY_LINKED],
      ),
  },
  { caption: t`Next: q, then run clawscope on your own sessions.`, sessionKey: KEYS.support, pane: 'sessions' },
];

const ACTIONS: readonly Action<() => unknown>[] = [
  { id: 'tour', keys: [' '], keyInDialogs: ' ', label: t`Next stop of the tour`, run: (next) => next() },
];

/** The demo's permanent banner, and the walk through the product that it offers. It keeps the demo's traffic going. */
function Tour({ demo, greeting }: { demo: Demo; greeting?: string }): ReactElement {
  const [shell, sessionOf, { width }] = [useShell(), useSessionFinder(), usePane()];
  const isTyping = useStore(shell.keymap, ({ dialog }) => dialog?.takesText);
  // 0 before the first stop and after the last.
  const [reached, setReached] = useState(0);
  useEffect(() => {
    if (greeting) shell.notify(greeting, 'warn');
    demo.playLive().catch(shell.report);
  }, [shell, demo, greeting]);

  async function next(): Promise<void> {
    const stop = STOPS[reached];
    setReached(stop ? reached + 1 : 0);
    shell.dismissDialogs();
    shell.select(sessionOf(stop?.sessionKey));
    shell.show(stop?.pane ?? 'sessions');
    for (const id of stop?.runs ?? []) {
      await shell.committed();
      shell.perform(shell.keymap.actions.find((action) => action.id === id && !action.disabledReason?.()));
    }
    await stop?.plays?.(demo, shell);
  }
  useActions(ACTIONS, next);

  const stop = STOPS[reached - 1];
  const text = stop ? `${reached}/${STOPS.length} ${stop.caption}` : t`invented people, scripted replies`;
  const hint = isTyping ? t`esc: leave ` : stop ? t`space: next ` : t`space: a one-minute tour `;
  return <Lines lines={[inTone(spread(line(t` DEMO ${text}`), line(hint), width), 'banner')]} />;
}

export const tourOf = (demo: Demo, greeting?: string): ReactElement => <Tour demo={demo} greeting={greeting} />;
