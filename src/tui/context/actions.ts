import { type Preview, requestBodyOf } from '../../inspect/context/preview.ts';
import type { ContextRow } from '../../inspect/context/rows.ts';
import { type KnobState, ownPolicyChanges, policySnippet } from '../../inspect/context/what-if.ts';
import type { Session } from '../../model/session.ts';
import { diffLines } from '../../view/context/diff.ts';
import { jsonPage, textPage } from '../components/text-page.tsx';
import { askAndWrite } from '../control/write.ts';
import type { Action } from '../keys/keymap.ts';
import type { Shell } from '../shell/contexts.ts';
import { advicePage } from './advice-page.tsx';
import { fixedPromptOf } from './fixed-prompt-page.tsx';
import type { WhatIf } from './use-what-if.ts';

/** The first row of the conversation. */
export const FIXED_PROMPT = 'fixed prompt';

/** What the pane shows under its answer. */
export type Section = 'conversation' | 'results' | 'policy' | 'breakdown' | 'replay' | 'replay-all';

export const SECTION_TITLES: Partial<Record<Section, string>> = {
  results: 'tool results',
  policy: 'policy',
  breakdown: 'why',
  replay: 'what it would have cost',
  'replay-all': 'what all sessions would have cost',
};

interface Inspecting {
  shell: Shell;
  whatIf: WhatIf;
  preview?: Preview;
  /** Under the cursor, in the section that has them. */
  message?: ContextRow | typeof FIXED_PROMPT;
  session?: Session;
  knob?: KnobState;
  /** Asking for the section that is showing goes back to the conversation. */
  toggle(section: Section): void;
}

function whyNotTunable({ knob }: Inspecting): string | undefined {
  if (!knob) return 'Open the policy with e first.';
  return knob.fixed && `${knob.name} is ${knob.fixed}, which refuses a config that sets it.`;
}

const openFixedPrompt = ({ shell, session, preview }: Inspecting): unknown =>
  session && preview && shell.open(fixedPromptOf(session, preview));

function open(pane: Inspecting): unknown {
  const { shell, whatIf, knob, message } = pane;
  if (knob) return whatIf.askForKnob(knob);
  if (message === FIXED_PROMPT) return openFixedPrompt(pane);
  return message && shell.open(textPage('Stored and sent', (width) => diffLines(message, width)));
}

function applyPolicy({ shell, whatIf }: Inspecting): unknown {
  const changes = ownPolicyChanges(shell.catalog.installation, whatIf.tuning);
  return askAndWrite(shell, { action: 'configure', changes }, 'Change the config, for all sessions?');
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
    id: 'apply',
    keys: ['W'],
    label: 'Write the supposed policy into the config, after showing the change',
    hint: 'write policy',
    isDestructive: true,
    disabledReason: ({ whatIf }) => (whatIf.isTuned ? undefined : 'Suppose a policy first, with p or e.'),
    run: applyPolicy,
  },
  {
    id: 'breakdown',
    keys: ['b'],
    label: 'Why: sizes, conditions and thresholds',
    hint: 'why',
    run: showing('breakdown'),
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
    keys: ['$'],
    label: "Price this session's history with and without pruning",
    hint: 'price',
    run: showing('replay'),
  },
  { id: 'copy', keys: ['c'], label: 'Copy the policy as config', hint: 'copy', run: copyPolicy },

  {
    id: 'results',
    keys: ['a'],
    label: 'Only the tool results, each with its reason',
    hint: 'results',
    run: showing('results'),
  },
  {
    id: 'undo',
    keys: ['backspace'],
    label: 'Undo every what-if',
    hint: 'undo',
    disabledReason: ({ whatIf }) => (whatIf.isActive ? undefined : 'Nothing is supposed.'),
    run: ({ whatIf }) => whatIf.undo(),
  },
  { id: 'window', keys: [], label: 'Suppose another window', run: ({ whatIf }) => whatIf.askForWindow() },
  { id: 'replay-all', keys: [], label: 'Price every session with and without pruning', run: showing('replay-all') },
  {
    id: 'request',
    keys: ['y'],
    label: 'The request as raw JSON',
    disabledReason: ({ preview }) => (preview && !preview.foreign ? undefined : 'There is no preview.'),
    run: ({ shell, preview }) => preview && shell.open(jsonPage('The request', requestBodyOf(preview))),
  },
  {
    id: 'system',
    keys: [],
    label: 'The fixed prompt: its parts, their cost, and unused tools',

    disabledReason: ({ preview }) => (preview ? undefined : 'There is no preview.'),
    run: openFixedPrompt,
  },
];
