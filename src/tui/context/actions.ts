import { type Preview, requestBodyOf } from '../../inspect/context/preview.ts';
import type { ContextRow } from '../../inspect/context/rows.ts';
import { type KnobState, ownPolicyChanges, policySnippet } from '../../inspect/context/what-if.ts';
import { t } from '../../model/language.ts';
import type { Session } from '../../model/session.ts';
import { termFor } from '../../model/terms.ts';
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
  results: t`tool results`,
  policy: t`policy`,
  breakdown: t`why`,
  replay: t`what it would have cost`,
  'replay-all': t`what all sessions would have cost`,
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
  if (!knob) return t`Open the policy with e first.`;
  return knob.fixed && t`${knob.name} is ${knob.fixed}, which refuses a config that sets it.`;
}

const openFixedPrompt = ({ shell, session, preview }: Inspecting): unknown =>
  session && preview && shell.open(fixedPromptOf(session, preview));

function open(pane: Inspecting): unknown {
  const { shell, whatIf, knob, message } = pane;
  if (knob) return whatIf.askForKnob(knob);
  if (message === FIXED_PROMPT) return openFixedPrompt(pane);
  return message && shell.open(textPage(t`Stored and sent`, (width) => diffLines(message, width)));
}

function applyPolicy({ shell, whatIf }: Inspecting): unknown {
  const changes = ownPolicyChanges(shell.catalog.installation, whatIf.tuning);
  return askAndWrite(shell, { action: 'configure', changes }, t`Change the config, for all sessions?`);
}

function copyPolicy({ shell, whatIf }: Inspecting): Promise<void> {
  const { installation } = shell.catalog;
  return shell.copy(
    policySnippet(installation, whatIf.policy),
    t`the policy, as ${installation.profile.name} spells it`,
  );
}

const nudge = (id: string, keys: string[], label: string, direction: 1 | -1): Action<Inspecting> => ({
  ...{ id, keys, label, hint: termFor(id), disabledReason: whyNotTunable },
  run: ({ whatIf, knob }) => knob && whatIf.nudge(knob, direction),
});

const showing =
  (section: Section) =>
  ({ toggle }: Inspecting): void =>
    toggle(section);

export const CONTEXT_ACTIONS: readonly Action<Inspecting>[] = [
  nudge('lower', ['h', 'left'], t`Lower the setting`, -1),
  nudge('raise', ['l', 'right'], t`Raise the setting`, 1),
  {
    id: 'open',
    keys: ['enter'],
    label: t`Show what is cut from the message, or type the setting`,

    disabledReason: (pane) => (pane.knob ? whyNotTunable(pane) : pane.message ? undefined : t`No message is selected.`),
    run: open,
  },
  {
    id: 'pruning',
    keys: ['p'],
    label: t`What if pruning were on, or off`,
    hint: t`preview`,
    run: ({ whatIf }) => whatIf.togglePruning(),
  },
  {
    id: 'recommend',
    keys: ['A'],
    label: t`Should I prune, and how?`,
    hint: t`advice`,
    run: ({ shell, whatIf }) => shell.open(advicePage(whatIf.window)),
  },
  {
    id: 'replay',
    keys: ['$'],
    label: t`Price this session's history with and without pruning`,
    hint: t`price`,
    run: showing('replay'),
  },
  {
    id: 'apply',
    keys: ['W'],
    label: t`Write the previewed policy into the config, after showing the change`,
    hint: t`write policy`,
    isDestructive: true,
    disabledReason: ({ whatIf }) => (whatIf.isTuned ? undefined : t`Preview a policy first, with p or e.`),
    run: applyPolicy,
  },
  {
    id: 'breakdown',
    keys: ['b'],
    label: t`Why: sizes, conditions and thresholds`,
    hint: t`details`,
    run: showing('breakdown'),
  },
  { id: 'clock', keys: ['t'], label: t`Move the clock`, hint: t`clock`, run: ({ whatIf }) => whatIf.askForClock() },
  { id: 'policy', keys: ['e'], label: t`Edit the pruning policy`, hint: t`policy`, run: showing('policy') },
  { id: 'copy', keys: ['c'], label: t`Copy the policy as config`, hint: t`copy`, run: copyPolicy },

  {
    id: 'results',
    keys: ['a'],
    label: t`Only the tool results, each with its reason`,
    hint: t`results`,
    run: showing('results'),
  },
  {
    id: 'undo',
    keys: ['backspace'],
    label: t`Undo every what-if`,
    hint: t`undo`,
    disabledReason: ({ whatIf }) => (whatIf.isActive ? undefined : t`There is no what-if to undo.`),
    run: ({ whatIf }) => whatIf.undo(),
  },
  { id: 'window', keys: [], label: t`Try another window`, run: ({ whatIf }) => whatIf.askForWindow() },
  { id: 'replay-all', keys: [], label: t`Price every session with and without pruning`, run: showing('replay-all') },
  {
    id: 'request',
    keys: ['y'],
    label: t`The request as raw JSON`,
    disabledReason: ({ preview }) => (preview && !preview.foreign ? undefined : t`There is no preview.`),
    run: ({ shell, preview }) => preview && shell.open(jsonPage(t`The request`, requestBodyOf(preview))),
  },
  {
    id: 'system',
    keys: [],
    label: t`The fixed prompt: its parts, their cost, and unused tools`,

    disabledReason: ({ preview }) => (preview ? undefined : t`There is no preview.`),
    run: openFixedPrompt,
  },
];
