import { performCures, planCures } from '../../control/cure.ts';
import { findingsToCure } from '../../doctor/cures/cures.ts';
import { type Finding, faultOf } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { listed } from '../../model/numbers.ts';
import { curedLines, planPoints } from '../../view/cure.ts';
import { wrap } from '../../view/layout.ts';
import { textPage } from '../components/text-page.tsx';
import type { Action } from '../keys/keymap.ts';
import type { Shell } from '../shell/contexts.ts';
import { whyNoWrites } from './write.ts';

/** Asks who is who if it has to, shows what will change, takes the steps, and says what a second look finds. */
export async function cure(shell: Shell, chosen: readonly Finding[], unlink: readonly string[] = []): Promise<void> {
  const { controller, catalog, monitor, live, loads } = shell;
  const faults = new Set(chosen.map(faultOf));
  const all = monitor.examination ? findingsToCure(catalog.installation, monitor.examination, unlink) : [];
  const findings = all.filter((finding) => faults.has(faultOf(finding)));
  const question = findings.find((finding) => finding.cure?.question)?.cure?.question;
  if (question) {
    const choices = question.choices.map(({ unlink: value, label: detail }) => ({
      value,
      detail,
      isDestructive: true,
    }));
    const suggest = (text: string): typeof choices => choices.filter(({ value }) => value.includes(text.trim()));
    const answer = await shell.prompt({
      label: t`who does not belong in the link?`,
      help: t`↓ picks one`,
      picks: true,
      suggest,
    });
    return choices.some(({ value }) => value === answer) ? cure(shell, chosen, [...unlink, answer ?? '']) : undefined;
  }
  if (!findings.some((finding) => finding.cure)) return shell.notify(t`There is nothing left to cure here.`, 'warn');
  const planning = planCures(controller, findings).then((planned) => {
    const [obstacle] = planned.fixes.length === 0 ? planned.obstacles.values() : [];
    return obstacle ? Promise.reject(obstacle) : planned;
  });
  const codes = listed([...new Set(findings.map(({ code }) => code))]);
  const people = [...new Set(findings.flatMap(({ names = {} }) => Object.values(names)))];
  const title = people.length === 1 ? t`Cure ${codes} for ${people[0]}?` : t`Cure ${codes}?`;
  if (!(await shell.confirm(title, planning.then(planPoints)))) return;
  shell.notify(t`Curing…`, 'faint');
  async function examine(): Promise<Finding[]> {
    // The first may be a look that began before the last step.
    await monitor.refresh();
    await monitor.refresh();
    return [...monitor.findings];
  }
  const cured = await loads.track(performCures(controller, await planning, { refresh: () => live.catchUp(), examine }));
  shell.dismissNotice();
  shell.open({
    ...textPage(t`Cure`, (width) => curedLines(cured).flatMap((one) => wrap(one, width))),
    isGeneral: true,
  });
}

/** The key that cures what `findingsIn` picks from a pane. */
export function cureAction<Subject extends { shell: Shell }>(
  label: string,
  findingsIn: (subject: Subject) => readonly Finding[],
): Action<Subject> {
  const curable = (subject: Subject): Finding[] => findingsIn(subject).filter((finding) => finding.cure);
  return {
    id: 'fix',
    keys: ['F'],
    label,
    hint: t`fix`,
    isDestructive: true,
    disabledReason: (subject) =>
      curable(subject).length > 0
        ? whyNoWrites({ access: subject.shell.controller.access() })
        : t`Nothing here has a cure that is safe to take for you.`,
    run: (subject) => cure(subject.shell, curable(subject)),
  };
}
