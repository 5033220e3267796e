import { assertWritable } from '../../../control/access.ts';
import { type CurePlan, performCures, planCures } from '../../../control/cure.ts';
import { findingsToCure } from '../../../doctor/cures/cures.ts';
import { resolveUnlinks } from '../../../doctor/cures/unlinking.ts';
import { type Examination, examinerOfAll } from '../../../doctor/doctor.ts';
import { resolveSession } from '../../../inspect/sessions/resolve.ts';
import { whyEmpty } from '../../../inspect/sessions/why-empty.ts';
import { EXIT, NotFound } from '../../../model/errors.ts';
import type { Finding } from '../../../model/finding.ts';
import { t } from '../../../model/language.ts';
import { counted } from '../../../model/numbers.ts';
import { curedLines, planLines, stepTitle, whyLeft } from '../../../view/cure.ts';
import { findingLines } from '../../../view/findings.ts';
import { faint, type Line, line, strong } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { openController, requireConsent } from './write.ts';

interface Options {
  code?: string;
  unlink?: string[];
  dryRun?: boolean;
}

const MOST_LISTED = 20;

const fixesJson = ({ fixes }: CurePlan): object[] =>
  fixes.map(({ finding: { code, sessionKey, file, cure }, steps, done }) => ({
    ...{ code, sessionKey, file, done, afterwards: cure?.afterwards },
    steps: steps.map(({ write, proposal, result, failure }) => ({
      ...write,
      ...{
        title: stepTitle(write),
        effects: proposal?.effects,
        diff: proposal?.diff,
        status: result?.status,
        note: result?.note,
        doubt: result?.doubt,
      },
      error: failure && { code: failure.code, message: failure.message, hint: failure.hint },
    })),
  }));

function remainingLines(remaining: readonly Finding[], width: number): Line[] {
  if (remaining.length === 0) return [];
  const more = remaining.length - MOST_LISTED;
  return [
    line(strong(t`${counted(remaining.length, 'finding')} left:`)),
    ...remaining.slice(0, MOST_LISTED).flatMap((finding) => findingLines({ ...finding, cure: undefined }, width)),
    ...(more > 0 ? [line(faint(t`… and ${more} more; "clawscope doctor" lists them`))] : []),
  ];
}

export async function run(
  app: App,
  name: string | undefined,
  { code, unlink: asked = [], dryRun }: Options,
): Promise<Report> {
  const catalog = await app.catalog();
  if (!catalog.installation.hasState)
    throw new NotFound('no-state', t`There is nothing to fix.`, whyEmpty(catalog.installation) ?? '');
  const controller = await openController(app);
  if (app.flags.readOnly && !dryRun) assertWritable(controller.access());
  const key = name === undefined ? undefined : (await resolveSession(catalog.installation, name)).key;
  // Every session is examined, as a link may have led its members to others than the one named.
  const examiner = examinerOfAll();
  const look = (): Promise<Examination> =>
    examiner(catalog.installation, app.now(), { onProgress: app.output.progress('examining') });
  const first = await look();
  const { unlink, remarks } = await resolveUnlinks(catalog.installation, first, asked);
  app.output.remark(remarks.map((remark) => line(faint(remark))));
  const findingsIn = (examined: Examination): Finding[] =>
    findingsToCure(catalog.installation, examined, unlink).filter(
      ({ sessionKey = key }) => key === undefined || sessionKey === key,
    );
  const [findings, examine] = [findingsIn(first), () => look().then(findingsIn)];
  const isChosen = (finding: Finding): boolean =>
    finding.code === 'wrong-link' ||
    ((code ?? finding.code) === finding.code && (key ?? finding.sessionKey) === finding.sessionKey);
  const planned = await planCures(controller, findings.filter(isChosen), {
    dryRun,
    onProgress: app.output.progress('planning'),
  });
  const isTaken = !dryRun && planned.fixes.length > 0;
  if (isTaken) await requireConsent(app, t`Cure ${counted(planned.fixes.length, 'finding')}`, planLines(planned));
  const plan = isTaken
    ? await performCures(controller, planned, {
        refresh: catalog.refresh,
        examine,
        onProgress: app.output.progress('curing'),
      })
    : { ...planned, remaining: findings.filter((finding) => !planned.fixes.some((fix) => fix.finding === finding)) };
  const remaining = plan.remaining.map((finding) => ({
    ...finding,
    fix: [whyLeft(finding, plan), finding.fix].filter(Boolean).join('\n'),
  }));

  function lines(width: number): Line[] {
    const nothing = line(
      findings.length > 0 ? t`Nothing here has a cure that can be taken now.` : t`The doctor finds nothing to fix.`,
    );
    const told = isTaken
      ? curedLines(plan)
      : dryRun && planned.fixes.length > 0
        ? [...planLines(planned), line(faint(t`This was a dry run: nothing was changed.`))]
        : [nothing];
    return [...told, ...remainingLines(remaining, width)];
  }
  const exitCode = plan.steps.some(({ failure }) => failure) ? EXIT.failed : EXIT.done;
  return { json: { fixes: fixesJson(plan), remaining, remarks }, lines, exitCode };
}
