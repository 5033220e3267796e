import { t } from '../../model/language.ts';
import type { Action } from '../keys/keymap.ts';
import { BACK } from '../keys/use-actions.ts';
import { OVERVIEW } from './arrangement.ts';
import type { AppScope, PaneDefinition } from './definitions.ts';

function back({ shell, navigation }: AppScope): void {
  if (navigation.pages.length > 0) shell.closePage();
  else if (navigation.isZoomed) shell.toggleZoom();
  else shell.show('sessions');
}

/** The keys that move between panes. */
export function paneActions(panes: readonly PaneDefinition[]): Action<AppScope>[] {
  const ids = panes.map(({ id }) => id).filter((id) => id !== OVERVIEW);
  const cycle =
    (direction: number) =>
    ({ shell, navigation: { paneId } }: AppScope): void =>
      shell.show(ids.at((ids.indexOf(paneId) + direction) % ids.length) ?? paneId);
  return [
    ...panes.map(
      ({ id, key, title, purpose }): Action<AppScope> => ({
        id,
        keys: [key],
        label: t`${title}: ${purpose}`,
        run: ({ shell }) => shell.show(id),
      }),
    ),
    { id: 'next-pane', keys: ['tab'], label: t`Next pane`, run: cycle(1) },
    { id: 'previous-pane', keys: ['shift+tab'], label: t`Previous pane`, run: cycle(-1) },
    { ...BACK, run: back },
    { id: 'zoom', keys: ['+'], label: t`Zoom the pane`, run: ({ shell }) => shell.toggleZoom() },
  ];
}
