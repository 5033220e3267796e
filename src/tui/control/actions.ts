import type { Target, Write } from '../../control/backend.ts';
import { counted } from '../../model/numbers.ts';
import { SPAWN_KINDS } from '../../rules/spawn.ts';
import { chosenAgent } from '../../storage/installation.ts';
import { whyNoSession } from '../sessions/pane.ts';
import type { Action } from '../shell/pane.ts';
import type { Workbench } from '../shell/workbench.ts';
import { compose } from './compose.ts';
import { agreeOn, carryOut, isRunning, targetOf, whyNoWrites } from './write.ts';

const RESET_NOW = 'Abort the running turn, then reset';

async function askAndWrite(workbench: Workbench, write: Write, question: string): Promise<void> {
  const isPatientReset = (write.action === 'new' || write.action === 'reset') && !write.abortRunning;
  const waits = isPatientReset && isRunning(workbench, write.target.key);
  const advice = waits ? `Not to wait, answer n and choose "${RESET_NOW}" under ":".` : undefined;
  const proposal = await agreeOn(workbench, write, question, { advice });
  if (!proposal) return;
  workbench.notify(waits ? 'Waiting for the running turn…' : 'Working…', 'faint');
  const { note, reply, sessionKey } = await workbench.busyWith(carryOut(workbench, proposal));
  const spawned = write.action === 'spawn' && workbench.installation.sessions.find(({ key }) => key === sessionKey);
  if (spawned) workbench.select(spawned);
  workbench.notify(note ?? reply ?? `Done: ${sessionKey}.`, 'good');
}

type Described = Pick<Action<Workbench>, 'id' | 'keys' | 'label' | 'hint'>;

/** An action that writes to the selected session, after a question that starts with `verb`. */
function onSelection(described: Described, verb: string, write: (target: Target) => Write): Action<Workbench> {
  return {
    ...described,
    disabledReason: (workbench) => whyNoWrites(workbench) ?? whyNoSession(workbench),
    run: (workbench) =>
      workbench.session &&
      askAndWrite(workbench, write(targetOf(workbench.session)), `${verb} ${workbench.session.key}?`),
  };
}

async function spawn(workbench: Workbench): Promise<void> {
  const { session, installation } = workbench;
  const suggest = (text: string) =>
    SPAWN_KINDS.filter((kind) => kind.startsWith(text.trim())).map((value) => ({ value }));
  const answer = await workbench.prompt({ label: 'kind of session', picks: true, suggest });
  const kind = SPAWN_KINDS.find((one) => one === answer);
  const name = kind && (await workbench.prompt({ label: 'name' }))?.trim();
  const task = name && (await workbench.prompt({ label: 'first message', help: 'may be empty' }));
  if (!kind || !name || task === undefined) return;
  const agentId = session?.agentId ?? chosenAgent(installation);
  const write: Write = {
    action: 'spawn',
    agentId,
    kind,
    name,
    parent: session && targetOf(session),
    task: task || undefined,
  };
  await askAndWrite(workbench, write, `Spawn the ${kind} session "${name}"${session ? ` under ${session.key}` : ''}?`);
}

const asking = new WeakSet<Workbench>();

function lostByQuitting({ controller, isDisposable }: Workbench['options']): string[] {
  if (isDisposable) return [];
  const [running, unsent] = [controller.runningHere(), controller.unsent()];
  const aborted = [
    `The turn in ${running.join(', ')} is aborted.`,
    'Waiting messages are kept, and run at the next start.',
  ];
  return [
    ...(running.length > 0 ? aborted : []),
    ...(unsent > 0 ? [`${counted(unsent, 'message')} not yet sent would be lost.`] : []),
  ];
}

/** Asks first while this process has work in hand. Quitting again answers yes. */
export async function quit(workbench: Workbench): Promise<void> {
  const details = lostByQuitting(workbench.options);
  if (details.length > 0 && !asking.has(workbench)) {
    asking.add(workbench);
    const confirmed = await workbench.confirm('Quit while a turn is running?', details);
    asking.delete(workbench);
    if (!confirmed) return;
  }
  workbench.options.exit();
}

export const CONTROL_ACTIONS: readonly Action<Workbench>[] = [
  {
    id: 'send',
    keys: ['i'],
    label: 'Write a message',
    hint: 'send',
    disabledReason: whyNoWrites,
    run: (workbench) => compose(workbench),
  },
  onSelection(
    { id: 'new', keys: ['ctrl+n'], label: 'Start a new transcript (/new)' },
    'Start a new transcript for',
    (target) => ({ action: 'new', target }),
  ),
  onSelection({ id: 'reset', keys: ['X'], label: 'Reset the session (/reset)' }, 'Reset', (target) => ({
    action: 'reset',
    target,
  })),
  onSelection({ id: 'compact', keys: ['C'], label: 'Compact (/compact)', hint: 'compact' }, 'Compact', (target) => ({
    action: 'compact',
    target,
  })),
  onSelection(
    { id: 'abort', keys: ['ctrl+k'], label: 'Abort the running turn (/stop)' },
    'Abort the turn running in',
    (target) => ({ action: 'abort', target }),
  ),
  onSelection({ id: 'reset-now', keys: [], label: RESET_NOW }, 'Abort and reset', (target) => ({
    action: 'reset',
    target,
    abortRunning: true,
  })),
  onSelection(
    { id: 'compact-offline', keys: [], label: 'Compact without a model' },
    'Compact, without a model,',
    (target) => ({ action: 'compact', target, extractive: true }),
  ),
  onSelection({ id: 'end', keys: [], label: 'End the session' }, 'End', (target) => ({ action: 'end', target })),
  { id: 'spawn', keys: [], label: 'Spawn a child session', disabledReason: whyNoWrites, run: spawn },
  {
    id: 'deliver',
    keys: [],
    label: "Write a message whose reply goes to the person's chat",
    disabledReason: (workbench) =>
      workbench.options.controller.access().via === 'gateway' ? whyNoSession(workbench) : 'Only a gateway can deliver.',
    run: (workbench) => compose(workbench, { deliver: true }),
  },
];
