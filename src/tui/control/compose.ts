import type { Target } from '../../control/backend.ts';
import { mainKeyOf } from '../../inspect/resolve.ts';
import { matchResetTrigger } from '../../rules/reset.ts';
import { chosenAgent } from '../../storage/installation.ts';
import type { Suggestion } from '../input/prompt.ts';
import type { Workbench } from '../shell/workbench.ts';
import { agreeOn, carryOut, targetOf } from './write.ts';

const SLASH_COMMANDS: readonly Suggestion[] = [
  { value: '/new', detail: 'start a new transcript; the rest of the line is sent to it' },
  { value: '/reset', detail: 'the same as /new' },
  { value: '/compact', detail: 'summarise older turns; the rest of the line guides the summary' },
  { value: '/status', detail: 'model, tokens and queue' },
  { value: '/stop', detail: 'abort the running turn' },
  { value: '/queue', detail: 'collect, steer, followup, steer-backlog or interrupt; debounce:2s cap:5 drop:old' },
  { value: '/send', detail: 'on, off or inherit' },
];
const SLASH_ARGUMENTS = [
  '/send on',
  '/send off',
  '/send inherit',
  '/queue collect',
  '/queue steer',
  '/queue followup',
  '/queue steer-backlog',
  '/queue interrupt',
  '/queue default',
];

function completions(text: string): readonly Suggestion[] {
  if (!text.startsWith('/')) return [];
  const candidates = text.includes(' ') ? SLASH_ARGUMENTS.map((value) => ({ value })) : SLASH_COMMANDS;
  return candidates.filter(({ value }) => value.startsWith(text));
}

interface Notebook {
  sent: string[];
  /** Unsent text by session key. Leaving the box never loses it. */
  drafts: Map<string, string>;
}

const notebooks = new WeakMap<Workbench, Notebook>();

async function send(workbench: Workbench, target: Target, text: string, deliver: boolean): Promise<boolean> {
  const { settings } = workbench.installation.config;
  const changesHistory =
    matchResetTrigger(text, settings) !== undefined || /^\s*\/(new|reset|compact|stop)\b/i.test(text);
  const question = `Send "${text.length > 60 ? `${text.slice(0, 60)}…` : text}" to ${target.key}?`;
  const proposal = await agreeOn(workbench, { action: 'send', target, text, wait: true, deliver }, question, {
    alwaysAsk: deliver || changesHistory,
  });
  if (!proposal) return false;
  // Not awaited: more can be typed, and will queue, while this turn runs.
  carryOut(workbench, proposal).then(
    ({ reply, note }) => {
      const told = (text.startsWith('/') && !changesHistory ? reply : undefined) ?? note;
      if (told) workbench.notify(told.replaceAll('\n', ' · '));
    },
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
  if (workbench.focused.id !== 'queue') workbench.show('history');
  for (;;) {
    const text = await workbench.prompt({
      label: `to ${key}${deliver ? ', and the reply to its chat' : ''}`,
      multiLine: true,
      initial: notebook.drafts.get(key),
      history: notebook.sent,
      help: '/ for commands',
      suggest: completions,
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
