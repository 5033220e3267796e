import type { Write } from '../../control/backend.ts';
import { t } from '../../model/language.ts';
import { counted } from '../../model/numbers.ts';
import { type Target, targetFor } from '../../model/session.ts';
import { SPAWN_KINDS } from '../../rules/spawn.ts';
import { chosenAgent } from '../../storage/installation.ts';
import { whom } from '../../view/people.ts';
import type { Action } from '../keys/keymap.ts';
import type { Shell } from '../shell/contexts.ts';
import { type AppScope, whyNoSession } from '../shell/definitions.ts';
import { openCompose } from './compose.tsx';
import { askAndWrite, RESET_NOW, whyNoWrites } from './write.ts';

/** A write that the selected session, or each marked one, can get after a question. */
export interface SessionWriting extends Pick<Action<AppScope>, 'id' | 'keys' | 'label' | 'hint'> {
  /** Given a person's name and key, or a number of sessions. */
  question(named: string): string;
  write(target: Target): Write;
}

const onSelection = ({ question, write, ...described }: SessionWriting): Action<AppScope> => ({
  ...described,
  isDestructive: true,
  disabledReason: (scope) => whyNoWrites(scope) ?? whyNoSession(scope),
  run({ shell, session }) {
    const target = session && shell.monitor.titles.targetFor(session);
    return target && askAndWrite(shell, write(target), question(whom(target)));
  },
});

async function spawn({ shell, session, installation }: AppScope): Promise<void> {
  const suggest = (text: string) =>
    SPAWN_KINDS.filter((kind) => kind.startsWith(text.trim())).map((value) => ({ value }));
  const answer = await shell.prompt({ label: t`kind of session`, picks: true, suggest });
  const kind = SPAWN_KINDS.find((one) => one === answer);
  const name = kind && (await shell.prompt({ label: t`name` }))?.trim();
  const task = name && (await shell.prompt({ label: t`first message`, help: t`may be empty` }));
  if (!kind || !name || task === undefined) return;
  const agentId = session?.agentId ?? chosenAgent(installation);
  const write: Write = {
    action: 'spawn',
    agentId,
    kind,
    name,
    parent: session && targetFor(session),
    task: task || undefined,
  };
  const result = await askAndWrite(
    shell,
    write,
    session
      ? t`Spawn the ${kind} session "${name}" under ${whom(shell.monitor.titles.targetFor(session))}?`
      : t`Spawn the ${kind} session "${name}"?`,
  );
  shell.select(shell.catalog.installation.sessions.find(({ key }) => key === result?.sessionKey));
}

const whyNoDelivery = ({ access, installation }: AppScope): string | undefined =>
  access.via === 'gateway' || installation.detection.owner === 'native'
    ? undefined
    : t`Only OpenClaw's gateway can deliver to its chats.`;

function lostByQuitting({ controller, isDisposable }: Shell): string[] {
  if (isDisposable) return [];
  const [running, unsent] = [controller.runningHere(), controller.unsent()];
  const aborted = [
    t`The turn in ${running.join(', ')} is aborted.`,
    t`Waiting messages are kept, and run at the next start.`,
  ];
  return [
    ...(controller.hasConfirmedWrites ? [t`The writes that you confirmed are finished first.`] : []),
    ...(running.length > 0 ? aborted : []),
    ...(unsent > 0 ? [t`${counted(unsent, 'message')} not yet sent would be lost.`] : []),
  ];
}

/** Asks first while this process has work in hand. A second Ctrl-C answers yes. */
export async function quit({ shell }: AppScope): Promise<void> {
  const points = lostByQuitting(shell);
  if (points.length > 0) shell.dismissDialogs();
  const question = shell.controller.hasConfirmedWrites
    ? t`Quit while writes are being made?`
    : t`Quit while a turn is running?`;
  if (points.length === 0 || (await shell.confirm(question, { points }, { alsoYes: 'ctrl+c' }))) shell.terminal.exit();
}

export const SESSION_WRITES: readonly SessionWriting[] = [
  {
    id: 'new',
    keys: ['ctrl+n'],
    label: t`Start a new transcript (/new)`,
    hint: t`new`,
    question: (named) => t`Start a new transcript for ${named}?`,
    write: (target) => ({ action: 'new', target }),
  },
  {
    id: 'reset',
    keys: ['X'],
    label: t`Reset the session (/reset)`,
    hint: t`reset`,
    question: (named) => t`Reset ${named}?`,
    write: (target) => ({ action: 'reset', target }),
  },
  {
    id: 'compact',
    keys: ['C'],
    label: t`Compact (/compact)`,
    hint: t`compact`,
    question: (named) => t`Compact ${named}?`,
    write: (target) => ({ action: 'compact', target }),
  },
  {
    id: 'abort',
    keys: ['ctrl+k'],
    label: t`Abort the running turn (/stop)`,
    question: (named) => t`Abort the turn running in ${named}?`,
    write: (target) => ({ action: 'abort', target }),
  },
  {
    id: 'reset-now',
    keys: [],
    label: RESET_NOW,
    question: (named) => t`Abort and reset ${named}?`,
    write: (target) => ({ action: 'reset', target, abortRunning: true }),
  },
  {
    id: 'compact-offline',
    keys: [],
    label: t`Compact without a model`,
    question: (named) => t`Compact, without a model, ${named}?`,
    write: (target) => ({ action: 'compact', target, extractive: true }),
  },
  {
    id: 'end',
    keys: [],
    label: t`End the session`,
    question: (named) => t`End ${named}?`,
    write: (target) => ({ action: 'end', target }),
  },
];

const UNDO: SessionWriting = {
  id: 'take-back',
  keys: ['u'],
  label: t`Undo the latest reset, rewind or compaction`,
  question: (named) => t`Undo in ${named}?`,
  write: (target) => ({ action: 'undo', target }),
};

export const CONTROL_ACTIONS: readonly Action<AppScope>[] = [
  {
    id: 'send',
    keys: ['i'],
    label: t`Write a message`,
    hint: t`send`,
    disabledReason: whyNoWrites,
    run: (scope) => openCompose(scope),
  },
  ...SESSION_WRITES.map(onSelection),
  onSelection(UNDO),
  {
    id: 'spawn',
    keys: [],
    label: t`Spawn a child session`,
    isDestructive: true,
    disabledReason: whyNoWrites,
    run: spawn,
  },
  {
    id: 'deliver',
    keys: [],
    label: t`Write a message whose reply goes to the person's chat`,
    isDestructive: true,
    disabledReason: (scope) => whyNoWrites(scope) ?? whyNoSession(scope) ?? whyNoDelivery(scope),
    run: (scope) => openCompose(scope, true),
  },
];
