import { KEYS } from '../demo/cast.ts';
import type { Demo } from '../demo/demo.ts';
import { spread } from '../view/layout.ts';
import { inTone, type Line, line } from '../view/line.ts';
import { Inspector } from './context/inspector.ts';
import type { Action } from './shell/pane.ts';
import type { Workbench } from './shell/workbench.ts';

interface Stop {
  /** At most 57 columns, to fit the banner at 80. */
  caption: string;
  sessionKey: string;
  pane: string;
  arrive?(workbench: Workbench, demo: Demo): Promise<void> | void;
}

const run = (workbench: Workbench, id: string): void =>
  workbench.perform(workbench.actions.find((action) => action.id === id));

const STOPS: readonly Stop[] = [
  {
    caption: 'Watch a session live. 1 lists them all.',
    sessionKey: KEYS.support,
    pane: 'history',
    arrive: (_, demo) => demo.playQuestion(),
  },
  {
    caption: 'What pruning would cut. p compares, r prices it.',
    sessionKey: KEYS.incident,
    pane: 'context',
    arrive(workbench) {
      const { pane } = workbench.focused;
      if (pane instanceof Inspector && !pane.supposer.supposesAnything) pane.supposer.togglePruning();
    },
  },
  { caption: "Why did Alice get Bob's figures? One config line.", sessionKey: KEYS.mixedUp, pane: 'routes' },
  {
    caption: 'Messages that arrive during a turn wait here.',
    sessionKey: KEYS.release,
    pane: 'queue',
    arrive: (_, demo) => demo.playBurst(),
  },
  {
    caption: 'Every write says what it keeps. Then try i, and X.',
    sessionKey: KEYS.rightlyLinked,
    pane: 'history',
    arrive: (workbench) => run(workbench, 'compact'),
  },
  { caption: 'The doctor names cause and fix. ? lists every key.', sessionKey: KEYS.mixedUp, pane: 'doctor' },
];

/** The demo's permanent banner, and the walk through the product that it offers. */
export class Tour {
  /** 0 before the first stop and after the last. */
  private reached = 0;

  readonly actions: readonly Action<Workbench>[] = [
    { id: 'tour', keys: [' '], label: 'Next stop of the tour', run: (workbench) => this.next(workbench) },
  ];

  constructor(private readonly demo: Demo) {}

  line(width: number): Line {
    const stop = STOPS[this.reached - 1];
    const text = stop ? `${this.reached}/${STOPS.length} ${stop.caption}` : 'invented people, scripted replies';
    return inTone(
      spread(line(` DEMO ${text}`), line(stop ? 'space: next ' : 'space: a one-minute tour '), width),
      'banner',
    );
  }

  private async next(workbench: Workbench): Promise<void> {
    this.reached = (this.reached + 1) % (STOPS.length + 1);
    const stop = STOPS[this.reached - 1];
    const session = workbench.installation.sessions.find(({ key }) => key === stop?.sessionKey);
    if (session) workbench.select(session);
    workbench.show(stop?.pane ?? 'sessions');
    await stop?.arrive?.(workbench, this.demo);
  }
}
