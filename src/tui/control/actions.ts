import type { Write } from '../../control/backend.ts';
import { counted } from '../../model/numbers.ts';
import { type Target, targetFor } from '../../model/session.ts';
import { SPAWN_KINDS } from '../../rules/spawn.ts';
import { chosenAgent } from '../../storage/installation.ts';
import type { Action } from '../keys/keymap.ts';
import type { Shell } from '../shell/contexts.ts';
import { type AppScope, whyNoSession } from '../shell/definitions.ts';
import { openCompose } from './compose.tsx';
import { askAndWrite, RESET_NOW, whyNoWrites } from './write.ts';

/** A write that the selected session, or each marked one, can get after a question that starts with `verb`. */
export interface SessionWriting {
  described: Pick<Action<AppScope>, 'id' | 'keys' | 'label' | 'hint'>;
  verb: string;
  write(target: Target): Write;
}

const writing = (
  described: SessionWriting['described'],
  verb: string,
  write: SessionWriting['write'],
): SessionWriting => ({ described, verb, write });

const onSelection = ({ described, verb, write }: SessionWriting): Action<AppScope> => ({
  ...described,
  isDestructive: true,
  disabledReason: (scope) => whyNoWrites(scope) ?? whyNoSession(scope),
  run: ({ shell, session }) => session && askAndWrite(shell, write(targetFor(session)), `${verb} ${session.key}?`),
});

async function spawn({ shell, session, installation }: AppScope): Promise<void> {
  const suggest = (text: string) =>
    SPAWN_KINDS.filter((kind) => kind.startsWith(text.trim())).map((value) => ({ value }));
  const answer = await shell.prompt({ label: 'kind of session', picks: true, suggest });
  const kind = SPAWN_KINDS.find((one) => one === answer);
  const name = kind && (await shell.prompt({ label: 'name' }))?.trim();
  const task = name && (await shell.prompt({ label: 'first message', help: 'may be empty' }));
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
    `Spawn the ${kind} session "${name}"${session ? ` under ${session.key}` : ''}?`,
  );
  shell.select(shell.catalog.installation.sessions.find(({ key }) => key === result?.sessionKey));
}

const whyNoDelivery = ({ access, installation }: AppScope): string | undefined =>
  access.via === 'gateway' || installation.detection.owner === 'native'
    ? undefined
    : "Only OpenClaw's gateway can deliver to its chats.";

function lostByQuitting({ controller, isDisposable }: Shell): string[] {
  if (isDisposable) return [];
  const [running, unsent] = [controller.runningHere(), controller.unsent()];
  const aborted = [
    `The turn in ${running.join(', ')} is aborted.`,
    'Waiting messages are kept, and run at the next start.',
  ];
  return [
    ...(controller.hasConfirmedWrites ? ['The writes that you confirmed are finished first.'] : []),
    ...(running.length > 0 ? aborted : []),
    ...(unsent > 0 ? [`${counted(unsent, 'message')} not yet sent would be lost.`] : []),
  ];
}

/** Asks first while this process has work in hand. A second Ctrl-C answers yes. */
export async function quit({ shell }: AppScope): Promise<void> {
  const points = lostByQuitting(shell);
  if (points.length > 0) shell.dismissDialogs();
  const question = `Quit while ${shell.controller.hasConfirmedWrites ? 'writes are being made' : 'a turn is running'}?`;
  if (points.length === 0 || (await shell.confirm(question, { points }, { alsoYes: 'ctrl+c' }))) shell.terminal.exit();
}

export const SESSION_WRITES: readonly SessionWriting[] = [
  writing(
    { id: 'new', keys: ['ctrl+n'], label: 'Start a new transcript (/new)' },
    'Start a new transcript for',
    (target) => ({ action: 'new', target }),
  ),
  writing({ id: 'reset', keys: ['X'], label: 'Reset the session (/reset)' }, 'Reset', (target) => ({
    action: 'reset',
    target,
  })),
  writing({ id: 'compact', keys: ['C'], label: 'Compact (/compact)', hint: 'compact' }, 'Compact', (target) => ({
    action: 'compact',
    target,
  })),
  writing(
    { id: 'abort', keys: ['ctrl+k'], label: 'Abort the running turn (/stop)' },
    'Abort the turn running in',
    (target) => ({ action: 'abort', target }),
  ),
  writing({ id: 'reset-now', keys: [], label: RESET_NOW }, 'Abort and reset', (target) => ({
    action: 'reset',
    target,
    abortRunning: true,
  })),
  writing(
    { id: 'compact-offline', keys: [], label: 'Compact without a model' },
    'Compact, without a model,',
    (target) => ({ action: 'compact', target, extractive: true }),
  ),
  writing({ id: 'end', keys: [], label: 'End the session' }, 'End', (target) => ({ action: 'end', target })),
];

const UNDO = writing(
  { id: 'take-back', keys: ['u'], label: 'Undo the latest reset, rewind or compaction' },
  'Undo in',
  (target) => ({ action: 'undo', target }),
);

export const CONTROL_ACTIONS: readonly Action<AppScope>[] = [
  {
    id: 'send',
    keys: ['i'],
    label: 'Write a message',
    hint: 'send',
    disabledReason: whyNoWrites,
    run: (scope) => openCompose(scope),
  },
  ...SESSION_WRITES.map(onSelection),
  onSelection(UNDO),
  {
    id: 'spawn',
    keys: [],
    label: 'Spawn a child session',
    isDestructive: true,
    disabledReason: whyNoWrites,
    run: spawn,
  },
  {
    id: 'deliver',
    keys: [],
    label: "Write a message whose reply goes to the person's chat",
    isDestructive: true,
    disabledReason: (scope) => whyNoWrites(scope) ?? whyNoSession(scope) ?? whyNoDelivery(scope),
    run: (scope) => openCompose(scope, true),
  },
];
