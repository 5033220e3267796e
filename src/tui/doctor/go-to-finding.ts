import { isAboutRouting } from '../../doctor/routing-findings.ts';
import { type Finding, faultOf } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { findingLines } from '../../view/findings.ts';
import { withTilde } from '../../view/format.ts';
import { hanging } from '../../view/layout.ts';
import { faint, type Line, line } from '../../view/line.ts';
import { textPage } from '../components/text-page.tsx';
import type { Action } from '../keys/keymap.ts';
import type { Shell } from '../shell/contexts.ts';
import type { AppScope } from '../shell/definitions.ts';

export function detailLines(finding: Finding, home: string, width: number): Line[] {
  const { file, line: number } = finding;
  const place = file && `${withTilde(file, home)}${number ? `:${number}` : ''}`;
  return [
    ...findingLines(finding, width),
    ...(place ? hanging(line(faint(t`  in:  `)), [line(faint(place))], width) : []),
  ];
}

/** To the pane that explains it, or to its entry. */
export function goToFinding(shell: Shell, finding: Finding): void {
  const { sessions, paths } = shell.catalog.installation;
  const session = sessions.find(({ key }) => key === finding.sessionKey);
  shell.select(session);
  if (!session) shell.open(textPage(finding.code, (width) => detailLines(finding, paths.home, width)));
  else if (!finding.entryId && isAboutRouting(finding)) shell.show('routes');
  else shell.showInHistory({ entryId: finding.entryId });
}

const visited = new WeakMap<Shell, string>();

function goToNext({ shell }: AppScope): void {
  const { alarms } = shell.monitor;
  const at = (alarms.findIndex((one) => faultOf(one) === visited.get(shell)) + 1) % alarms.length;
  const finding = alarms[at];
  if (!finding) return;
  visited.set(shell, faultOf(finding));
  // A page of the problem before would stay on top.
  shell.show(isAboutRouting(finding) ? 'routes' : 'history');
  goToFinding(shell, isAboutRouting(finding) ? { ...finding, entryId: undefined } : finding);
  shell.notify(t`Problem ${at + 1} of ${alarms.length}: ${finding.message}`, 'warn');
}

export const NEXT_PROBLEM: Action<AppScope> = {
  id: 'next-problem',
  keys: ['!'],
  label: t`Go to the next problem`,
  hint: t`next problem`,
  disabledReason: ({ shell }) => (shell.monitor.alarms.length > 0 ? undefined : t`The doctor has no warning.`),
  run: goToNext,
};
