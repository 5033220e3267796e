import type { Target, Write, WriteResult } from '../../control/backend.ts';
import { mainKeyOf } from '../../inspect/resolve.ts';
import {
  changesHistory,
  isAnsweredAside,
  isHalfTyped,
  offeredCommands,
  parseSlashCommand,
} from '../../rules/slash-commands.ts';
import { chosenAgent } from '../../storage/installation.ts';
import { wrap } from '../../view/layout.ts';
import { textLines } from '../../view/line.ts';
import type { Workbench } from '../shell/workbench.ts';
import { agreeOn, carryOut, isRunning, targetOf } from './write.ts';

interface Notebook {
  sent: string[];
  /** Unsent text by session key. Leaving the box never loses it. */
  drafts: Map<string, string>;
}

const notebooks = new WeakMap<Workbench, Notebook>();

function showConversation(workbench: Workbench): void {
  if (workbench.focused.id !== 'queue') workbench.show('history');
}

function tell(workbench: Workbench, text: string, { reply, note }: WriteResult): void {
  const told =
    (isAnsweredAside(parseSlashCommand(text, workbench.installation.config.settings)) ? reply : undefined) ?? note;
  if (told?.includes('\n')) workbench.page(text, (width) => textLines(told).flatMap((one) => wrap(one, width)));
  else if (told) workbench.notify(told);
}

async function send(workbench: Workbench, target: Target, text: string, deliver: boolean): Promise<boolean> {
  const { settings } = workbench.installation.config;
  if (isHalfTyped(text, settings)) {
    workbench.notify(`${text} is not a command. Tab completes it.`, 'warn');
    return false;
  }
  const waits = isRunning(workbench, target.key);
  const onAccepted = (): void => void (waits && workbench.notify('Accepted during a turn. Pane 4 shows the queue.'));
  const write: Write = { action: 'send', target, text, wait: true, deliver, onAccepted };
  const question = `Send "${text.length > 60 ? `${text.slice(0, 60)}…` : text}" to ${target.key}?`;
  const proposal = await agreeOn(workbench, write, question, {
    alwaysAsk: deliver || changesHistory(parseSlashCommand(text, settings)),
  });
  if (!proposal) return false;
  showConversation(workbench);
  // Not awaited: more can be typed, and will queue, while this turn runs.
  carryOut(workbench, proposal).then(
    (result) => tell(workbench, text, result),
    (error) => workbench.report(error),
  );
  return true;
}

/** Stays open from one message to the next. With no session yet, the first message creates the main one. */
export async function compose(workbench: Workbench, { deliver = false } = {}): Promise<void> {
  const { session, installation } = workbench;
  const { key, agentId } = session
    ? targetOf(session)
    : { key: mainKeyOf(installation), agentId: chosenAgent(installation) };
  const notebook: Notebook = notebooks.get(workbench) ?? { sent: [], drafts: new Map() };
  notebooks.set(workbench, notebook);
  showConversation(workbench);
  for (;;) {
    const text = await workbench.prompt({
      label: `to ${key}${deliver ? ', and the reply to its chat' : ''}`,
      multiLine: true,
      initial: notebook.drafts.get(key),
      history: notebook.sent,
      help: '/ for commands',
      suggest: (typed) => offeredCommands(typed, workbench.installation.config.settings),
      onChange: (draft) => notebook.drafts.set(key, draft),
    });
    if (text === undefined) return;
    const isSent =
      text.trim() !== '' &&
      (await send(workbench, { key, agentId }, text, deliver).catch((error) => workbench.report(error)));
    if (!isSent) continue;
    notebook.sent.push(text);
    notebook.drafts.delete(key);
  }
}
