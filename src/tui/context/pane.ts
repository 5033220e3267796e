import type { KnobState } from '../../inspect/context/what-if.ts';
import type { Action, PaneDefinition } from '../shell/pane.ts';
import { Inspector } from './inspector.ts';
import { Breakdown, PolicyEditor, Replayed } from './sections.ts';

const selectedKnob = ({ section }: Inspector): KnobState | undefined =>
  section instanceof PolicyEditor ? section.selected : undefined;

function whyNotTunable(pane: Inspector): string | undefined {
  const knob = selectedKnob(pane);
  if (!knob) return 'Open the policy with e first.';
  return knob.fixed && `${knob.name} is ${knob.fixed}, which refuses a config that sets it.`;
}

function whyNothingToOpen(pane: Inspector): string | undefined {
  if (selectedKnob(pane)) return whyNotTunable(pane);
  return pane.preview && pane.section === pane.messages && pane.messages.selected
    ? undefined
    : 'No message is selected.';
}

function open(pane: Inspector): Promise<void> | undefined {
  const knob = selectedKnob(pane);
  return knob ? pane.supposer.askForKnob(knob) : void pane.showDiff();
}

function nudge(id: string, keys: string[], label: string, direction: 1 | -1): Action<Inspector> {
  const run = (pane: Inspector): void => {
    const knob = selectedKnob(pane);
    if (knob) pane.supposer.nudge(knob, direction);
  };
  return { id, keys, label, hint: id, disabledReason: whyNotTunable, run };
}

function toggleAllMessages(pane: Inspector): void {
  pane.messages.showsAll = pane.section !== pane.messages || !pane.messages.showsAll;
  pane.show(pane.messages);
}

export const CONTEXT_PANE: PaneDefinition<Inspector> = {
  id: 'context',
  title: 'Context',
  create: (shell) => new Inspector(shell),
  actions: [
    nudge('lower', ['h', 'left'], 'Lower the setting', -1),
    nudge('raise', ['l', 'right'], 'Raise the setting', 1),
    {
      id: 'open',
      keys: ['enter'],
      label: 'Show what is cut from the message, or type the setting',
      hint: 'open',
      disabledReason: whyNothingToOpen,
      run: open,
    },
    {
      id: 'pruning',
      keys: ['p'],
      label: 'What if pruning were on, or off',
      hint: 'prune',
      run: ({ supposer }) => supposer.togglePruning(),
    },
    { id: 'clock', keys: ['t'], label: 'Move the clock', hint: 'clock', run: ({ supposer }) => supposer.askForClock() },
    {
      id: 'policy',
      keys: ['e'],
      label: 'Edit the pruning policy',
      hint: 'policy',
      run: (pane) => pane.show(new PolicyEditor(pane.shell, pane.supposer)),
    },
    {
      id: 'replay',
      keys: ['r'],
      label: "Replay this session's history with and without pruning",
      hint: 'replay',
      run: (pane) => pane.show(new Replayed(pane.shell, pane.supposer, 'replay')),
    },
    { id: 'copy', keys: ['c'], label: 'Copy the policy as config', hint: 'copy', run: (pane) => pane.copyPolicy() },
    {
      id: 'breakdown',
      keys: ['b'],
      label: 'What fills the context',
      hint: 'breakdown',
      run: (pane) => pane.show(new Breakdown()),
    },
    { id: 'all-messages', keys: ['a'], label: 'Every message, or only results', hint: 'all', run: toggleAllMessages },
    {
      id: 'undo',
      keys: ['u'],
      label: 'Undo every what-if',
      hint: 'undo',
      disabledReason: ({ supposer }) => (supposer.supposesAnything ? undefined : 'Nothing is supposed.'),
      run: ({ supposer }) => supposer.forget(),
    },
    { id: 'window', keys: ['w'], label: 'Suppose another window', run: ({ supposer }) => supposer.askForWindow() },
    {
      id: 'replay-all',
      keys: ['R'],
      label: 'Replay every session',
      run: (pane) => pane.show(new Replayed(pane.shell, pane.supposer, 'replay of all sessions')),
    },
    {
      id: 'request',
      keys: ['y'],
      label: 'The request as raw JSON',
      disabledReason: ({ preview }) => (preview ? undefined : 'There is no preview.'),
      run: (pane) => pane.showRequest(),
    },
  ],
};
