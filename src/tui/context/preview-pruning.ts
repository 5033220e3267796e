import { t } from '../../model/language.ts';
import { whyNoFiles } from '../../storage/installation.ts';
import type { Action, BoundAction } from '../keys/keymap.ts';
import { type AppScope, whyNoSession } from '../shell/definitions.ts';

/** From any other pane. In Context the same key switches the preview on and off. */
export const PREVIEW_PRUNING: Action<AppScope> = {
  id: 'pruning',
  keys: ['p'],
  label: t`Preview what pruning would cut`,
  hint: t`try pruning`,
  disabledReason: (scope) => whyNoFiles(scope.installation) ?? whyNoSession(scope),
  async run({ shell }) {
    shell.show('context');
    await shell.committed();
    const named = (id: string): BoundAction | undefined => shell.keymap.actions.find((action) => action.id === id);
    // A what-if that is there already stays.
    if (named('undo')?.disabledReason?.()) shell.perform(named('pruning'));
  },
};
