import { type Preview, requestBodyOf } from '../../inspect/context/preview.ts';
import type { ContextRow } from '../../inspect/context/rows.ts';
import { type KnobState, policySnippet } from '../../inspect/context/what-if.ts';
import { diffLines } from '../../view/context/diff.ts';
import { standingLines } from '../../view/context/standing.ts';
import { jsonPage, textPage } from '../components/text-page.tsx';
import type { Action } from '../keys/keymap.ts';
import type { Shell } from '../shell/contexts.ts';
import { advicePage } from './advice-page.tsx';
import type { WhatIf } from './use-what-if.ts';

/** What the pane shows under the bars. The name is also its subtitle. */
export type Section = 'results' | 'every message' | 'policy' | 'breakdown' | 'replay' | 'replay of all sessions';

interface Inspecting {
  shell: Shell;
  whatIf: WhatIf;
  preview?: Preview;
  /** Under the cursor, in the section that has them. */
  message?: ContextRow;
  knob?: KnobState;
  /** Asking for the section that is showing goes back to the results. */
  toggle(section: Section): void;
}

function whyNotTunable({ knob }: Inspecting): string | undefined {
  if (!knob) return 'Open the policy with e first.';
  return knob.fixed && `${knob.name} is ${knob.fixed}, which refuses a config that sets it.`;
}

function open({ shell, whatIf, knob, message }: Inspecting): unknown {
  return knob
    ? whatIf.askForKnob(knob)
    : message && shell.open(textPage('Stored and sent', (width) => diffLines(message, width)));
}

function copyPolicy({ shell, whatIf }: Inspecting): Promise<void> {
  const { installation } = shell.catalog;
  return shell.copy(
    policySnippet(installation, whatIf.policy),
    `the policy, as ${installation.profile.name} spells it`,
  );
}

const nudge = (id: string, keys: string[], label: string, direction: 1 | -1): Action<Inspecting> => ({
  ...{ id, keys, label, hint: id, disabledReason: whyNotTunable },
  run: ({ whatIf, knob }) => knob && whatIf.nudge(knob, direction),
});

const showing =
  (section: Section) =>
  ({ toggle }: Inspecting): void =>
    toggle(section);

export const CONTEXT_ACTIONS: readonly Action<Inspecting>[] = [
  nudge('lower', ['h', 'left'], 'Lower the setting', -1),
  nudge('raise', ['l', 'right'], 'Raise the setting', 1),
  {
    id: 'open',
    keys: ['enter'],
    label: 'Show what is cut from the message, or type the setting',
    hint: 'open',
    disabledReason: (pane) => (pane.knob ? whyNotTunable(pane) : pane.message ? undefined : 'No message is selected.'),
    run: open,
  },
  {
    id: 'pruning',
    keys: ['p'],
    label: 'What if pruning were on, or off',
    hint: 'prune',
    run: ({ whatIf }) => whatIf.togglePruning(),
  },
  {
    id: 'recommend',
    keys: ['A'],
    label: 'Should I prune, and how?',
    hint: 'advice',
    run: ({ shell, whatIf }) => shell.open(advicePage(whatIf.window)),
  },
  { id: 'clock', keys: ['t'], label: 'Move the clock', hint: 'clock', run: ({ whatIf }) => whatIf.askForClock() },
  { id: 'policy', keys: ['e'], label: 'Edit the pruning policy', hint: 'policy', run: showing('policy') },
  {
    id: 'replay',
    keys: ['r'],
    label: "Replay this session's history with and without pruning",
    hint: 'replay',
    run: showing('replay'),
  },
  { id: 'copy', keys: ['c'], label: 'Copy the policy as config', hint: 'copy', run: copyPolicy },
  { id: 'breakdown', keys: ['b'], label: 'What fills the context', hint: 'breakdown', run: showing('breakdown') },
  {
    id: 'all-messages',
    keys: ['a'],
    label: 'Every message, or only results',
    hint: 'all',
    run: showing('every message'),
  },
  {
    id: 'undo',
    keys: ['u'],
    label: 'Undo every what-if',
    hint: 'undo',
    disabledReason: ({ whatIf }) => (whatIf.isActive ? undefined : 'Nothing is supposed.'),
    run: ({ whatIf }) => whatIf.undo(),
  },
  { id: 'window', keys: ['w'], label: 'Suppose another window', run: ({ whatIf }) => whatIf.askForWindow() },
  { id: 'replay-all', keys: ['R'], label: 'Replay every session', run: showing('replay of all sessions') },
  {
    id: 'request',
    keys: ['y'],
    label: 'The request as raw JSON',
    disabledReason: ({ preview }) => (preview && !preview.foreign ? undefined : 'There is no preview.'),
    run: ({ shell, preview }) => preview && shell.open(jsonPage('The request', requestBodyOf(preview))),
  },
  {
    id: 'system',
    keys: ['s'],
    label: 'The system prompt, memory and tools',
    hint: 'system',
    disabledReason: ({ preview }) =>
      preview?.standing ? undefined : 'Only native state has them: OpenClaw does not store its system prompt.',
    run: ({ shell, preview: { standing } = {} }) =>
      standing && shell.open(textPage('System prompt and tools', (width) => standingLines(standing, width))),
  },
];
