import type { Access } from '../../control/access.ts';
import { withTilde } from '../../view/format.ts';
import { spread } from '../../view/layout.ts';
import { faint, joined, type Line, line, span, strong, textWidth, widthOf } from '../../view/line.ts';
import { keyHints } from '../input/dialog.ts';
import { keyLabel } from '../input/keys.ts';
import type { BoundAction } from './actions.ts';
import type { Workbench } from './workbench.ts';

function accessBadge(access: Access): Line {
  if (access.via !== 'none') return line(faint('writes: '), span(`${access.via} ●`, 'good'));
  return line(faint('writes: '), span('none ○', 'warn'));
}

/** The end of a path says more than its start. */
const shortened = (path: string, width: number): string =>
  textWidth(path) <= width ? path : `…${[...path].slice(-Math.max(1, width - 1)).join('')}`;

function titleLine({ installation, options }: Workbench, width: number): Line {
  const { paths, storage, profile, sources } = installation;
  const whatIf = installation.options.overlays?.length ? span('--set', 'warn') : undefined;
  const facts = joined([storage, `rules ${profile.name}`, whatIf]);
  const badge = accessBadge(options.controller.access());
  const place = storage === 'gateway' ? (sources[0]?.location ?? '') : withTilde(paths.stateDir, paths.home);
  const room = width - widthOf(facts) - widthOf(badge) - 'clawscope   ·  '.length;
  return spread(line(strong('clawscope'), '  ', joined([room > 4 && shortened(place, room), facts])), badge, width);
}

function tabsLine({ panes, current }: Workbench, width: number): Line {
  const tabs = (named: boolean): Line =>
    panes.flatMap((open, index) => {
      const count = open.pane.badge?.() ?? 0;
      const title = named || open === current ? `${index + 1} ${open.title}` : `${index + 1}`;
      const badge = count > 0 && span(` !${count > 99 ? '99+' : count}`, 'warn');
      return open === current
        ? line(span(`[${title}`, 'accent'), badge, span(']', 'accent'))
        : line(' ', title, badge, ' ');
    });
  return widthOf(tabs(true)) <= width + 1 ? tabs(true) : tabs(false);
}

/** Why nothing can be written, or why the view is not current. */
function troubleLine({ options: { controller, catalog } }: Workbench): Line[] {
  const access = controller.access();
  if (catalog.failure) return [line(span(`✗ Not current: ${catalog.failure.message}`, 'bad'))];
  return access.via === 'none' && access.code !== 'read-only'
    ? [line(span('read-only: ', 'warn'), faint(access.reason))]
    : [];
}

export function headerLines(workbench: Workbench, width: number): Line[] {
  return [titleLine(workbench, width), ...troubleLine(workbench), tabsLine(workbench, width)];
}

const ALWAYS_HINTED = ['palette', 'help', 'quit'];

/** As many of the usable actions as fit. */
export function footerLine({ actions }: Workbench, width: number): Line {
  const ownsKey = (action: BoundAction): boolean =>
    actions.find(({ keys }) => keys.includes(action.keys[0] ?? '')) === action;
  const usable = actions.filter((action) => action.hint && ownsKey(action) && !action.disabledReason());
  const hinted = (some: BoundAction[]): Line =>
    keyHints(some.map(({ keys, hint = '' }) => [keyLabel(keys[0] ?? ''), hint]));
  const always = usable.filter(({ id }) => ALWAYS_HINTED.includes(id));
  const others = usable.filter((action) => !always.includes(action));
  while (others.length > 0 && widthOf(hinted([...others, ...always])) > width) others.pop();
  return hinted([...others, ...always]);
}
