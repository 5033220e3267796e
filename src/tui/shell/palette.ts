import { keyLabel } from '../input/keys.ts';
import type { Suggestion } from '../input/prompt.ts';
import type { BoundAction } from './actions.ts';
import type { Workbench } from './workbench.ts';

/** Lower is better. Undefined does not match. */
function rank({ id, label, keys }: BoundAction, typed: string): number | undefined {
  // With nothing typed, what has no key comes first: it can be found nowhere else.
  if (typed === '') return keys.length === 0 ? 0 : 1;
  const tests = [
    id === typed || keys.includes(typed),
    id.startsWith(typed),
    `${id} ${label}`.toLowerCase().includes(typed),
  ];
  return tests.includes(true) ? tests.indexOf(true) : undefined;
}

function suggestions(actions: BoundAction[], text: string): Suggestion[] {
  const typed = text.trim().replace(/^\//, '').toLowerCase();
  return actions
    .filter((action) => rank(action, typed) !== undefined)
    .sort((a, b) => (rank(a, typed) ?? 0) - (rank(b, typed) ?? 0))
    .map((action) => {
      const key = action.keys[0] === undefined ? '' : ` (${keyLabel(action.keys[0])})`;
      const reason = action.disabledReason();
      return { value: action.id, detail: `${action.label}${key}${reason ? `: ${reason}` : ''}` };
    });
}

export async function openPalette(workbench: Workbench): Promise<void> {
  const actions = workbench.actions.filter(
    ({ id }, index, all) => id !== 'palette' && all.findIndex((other) => other.id === id) === index,
  );
  const id = await workbench.prompt({ label: 'command', picks: true, suggest: (text) => suggestions(actions, text) });
  const action = actions.find((candidate) => candidate.id === id);
  if (action) workbench.perform(action);
  else if (id) workbench.notify(`There is no command "${id}". ? lists them.`, 'warn');
}
