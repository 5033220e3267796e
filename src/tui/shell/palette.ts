import { inEveryLanguage, loadLanguage, t } from '../../model/language.ts';
import { searchable } from '../../model/words.ts';
import type { Suggestion } from '../dialogs/types.ts';
import { keyLabel } from '../keys/key.ts';
import type { BoundAction } from '../keys/keymap.ts';
import type { AppScope } from './definitions.ts';

/** Lower is better. Undefined does not match. */
function rank({ id, label, keys, isDestructive }: BoundAction, typed: string): number | undefined {
  // With nothing typed, what has no key comes first: it can be found nowhere else.
  if (typed === '') return isDestructive ? 2 : keys.length === 0 ? 0 : 1;
  const tests = [
    id === typed || keys.includes(typed),
    id.startsWith(typed),
    searchable(`${id} ${inEveryLanguage(label)}`).includes(typed),
  ];
  return tests.includes(true) ? tests.indexOf(true) : undefined;
}

function suggestions(actions: BoundAction[], text: string): Suggestion[] {
  const typed = searchable(text).trim().replace(/^\//, '');
  return actions
    .filter((action) => rank(action, typed) !== undefined)
    .sort((a, b) => (rank(a, typed) ?? 0) - (rank(b, typed) ?? 0))
    .map((action) => {
      const key = action.keys[0] === undefined ? '' : ` (${keyLabel(action.keys[0])})`;
      const reason = action.disabledReason?.();
      const isDestructive = action.isDestructive && rank(action, typed) !== 0;
      return { value: action.id, detail: `${action.label}${key}${reason ? `: ${reason}` : ''}`, isDestructive };
    });
}

export async function openPalette({ shell }: AppScope): Promise<void> {
  await shell.loads.track(loadLanguage('zh'));
  const offered = (): BoundAction[] =>
    shell.keymap.actions.filter(
      ({ id }, index, all) => id !== 'palette' && all.findIndex((other) => other.id === id) === index,
    );
  const typed = await shell.prompt({ label: t`command`, picks: true, suggest: (text) => suggestions(offered(), text) });
  if (!typed) return;
  const action = offered().find(({ id }) => id === typed);
  if (action) shell.perform(action);
  else if (suggestions(offered(), typed).length > 0)
    shell.notify(t`Nothing was run: "${typed}" is only part of a name. Tab completes it.`, 'warn');
  else shell.notify(t`There is no command "${typed}". ? lists them.`, 'warn');
}
