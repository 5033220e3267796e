import type { Action, Motion, PaneDefinition } from './pane.ts';
import type { Workbench } from './workbench.ts';

const motion = (id: string, keys: string[], label: string, how: Motion): Action<Workbench> => ({
  id,
  keys,
  label,
  run: ({ focused }) => focused.pane.move(how),
});

export const MOTIONS: readonly Action<Workbench>[] = [
  motion('down', ['j', 'down'], 'Down', { step: 1 }),
  motion('up', ['k', 'up'], 'Up', { step: -1 }),
  motion('top', ['g', 'home'], 'To the start', { edge: 'start' }),
  motion('bottom', ['G', 'end'], 'To the end', { edge: 'end' }),
  motion('half-page-down', ['ctrl+d'], 'Half a page down', { page: 0.5 }),
  motion('half-page-up', ['ctrl+u'], 'Half a page up', { page: -0.5 }),
  motion('page-down', ['pagedown'], 'A page down', { page: 1 }),
  motion('page-up', ['pageup'], 'A page up', { page: -1 }),
];

function cycle(workbench: Workbench, direction: number): void {
  const { panes, current } = workbench;
  workbench.show(panes.at((panes.indexOf(current) + direction) % panes.length)?.id ?? current.id);
}

function back(workbench: Workbench): void {
  if (workbench.focused.pane.back?.()) return;
  if (workbench.overlays.length > 0) workbench.closeOverlay();
  else if (workbench.zoomed) workbench.zoomed = false;
  else workbench.show('sessions');
}

export function paneActions(panes: readonly PaneDefinition[]): Action<Workbench>[] {
  return [
    ...panes.map(
      ({ id, title }, index): Action<Workbench> => ({
        id,
        keys: [`${index + 1}`],
        label: title,
        run: (workbench) => workbench.show(id),
      }),
    ),
    { id: 'next-pane', keys: ['tab'], label: 'Next pane', run: (workbench) => cycle(workbench, 1) },
    { id: 'previous-pane', keys: ['shift+tab'], label: 'Previous pane', run: (workbench) => cycle(workbench, -1) },
    { id: 'back', keys: ['escape'], label: 'Back out', run: back },
    {
      id: 'zoom',
      keys: ['+'],
      label: 'Zoom the pane',
      run: (workbench) => {
        workbench.zoomed = !workbench.zoomed;
      },
    },
  ];
}
