import path from 'node:path';
import type { Attempt } from '../control/batch.ts';
import type { CurePlan, PlannedCure } from '../control/cure.ts';
import { groupedBy } from '../model/collections.ts';
import type { CureStep } from '../model/cure.ts';
import type { Failure } from '../model/errors.ts';
import { type Finding, faultOf } from '../model/finding.ts';
import { t } from '../model/language.ts';
import { sessionsLine } from './findings.ts';
import { shortPlace } from './format.ts';
import { faint, joined, type Line, line, plainText, span, strong, textLines } from './line.ts';
import { whom } from './people.ts';
import { effectLines } from './proposal.ts';

export function stepTitle(step: CureStep): string {
  if (step.action === 'configure')
    return t`Change ${step.changes.map((change) => change.path.join('.')).join(' and ')}`;
  if (step.action === 'unlock') return t`Move ${path.basename(step.file)} aside`;
  if (step.action === 'rebuild') return t`Rebuild ${step.store}`;
  const key = whom(step.target);
  return {
    reset: t`Reset ${key}`,
    rewind: t`Rewind ${key} to its last good turn`,
    undo: t`Undo in ${key}`,
    repair: t`Repair the transcript of ${key}`,
    'unpin-model': t`Put ${key} back on the config's model`,
    'set-notes-aside': t`Set the memory notes of ${key} aside`,
  }[step.action];
}

const indented = (lines: readonly Line[]): Line[] => lines.map((one) => line('   ', one));

const faultLine = (finding: Finding): Line =>
  joined([
    strong(finding.code),
    finding.sessionKey ? sessionsLine(finding) : finding.file && shortPlace({ file: finding.file }),
  ]);

const failureLines = ({ message, hint }: Failure): Line[] => [
  ...textLines(message, 'bad'),
  ...textLines(hint, 'faint'),
];

const routeLines = (attempts: readonly Attempt[]): Line[] =>
  [...new Set(attempts.flatMap(({ proposal }) => proposal?.route ?? []))].map((route) =>
    line(t`It goes through ${route}.`),
  );

const afterwardsLines = (fixes: readonly PlannedCure[]): Line[] =>
  [...new Set(fixes.flatMap(({ finding }) => finding.cure?.afterwards ?? []))].flatMap((text) =>
    textLines(text, 'warn'),
  );

/** What the operator reads before answering. None of these lines is wrapped. */
export const planLines = ({ fixes, steps }: CurePlan): Line[] => [
  ...fixes.map(({ finding }) => line(faint(t`For `), faultLine(finding))),
  ...steps.flatMap(({ write, proposal, failure }, index) => [
    line(strong(`${index + 1}. ${stepTitle(write)}`)),
    ...indented(proposal ? effectLines(proposal) : failure ? failureLines(failure) : []),
  ]),
  ...routeLines(steps),
  ...afterwardsLines(fixes),
];

/** The same for a dialog: the diff, and a sentence or two for each step. */
export const planPoints = ({ fixes, steps }: CurePlan): { points: string[]; diff: string[] } => ({
  diff: steps.flatMap(({ proposal }) => proposal?.diff ?? []),
  points: [
    ...steps.map(({ write, proposal }) => [t`${stepTitle(write)}.`, ...(proposal?.effects ?? [])].join(' ')),
    ...[...routeLines(steps), ...afterwardsLines(fixes)].map(plainText),
  ],
});

const mark = (isGood: boolean): Line => line(isGood ? span('✓ ', 'good') : span('✗ ', 'bad'));

function attemptLines(title: string, { result, failure }: Attempt): Line[] {
  const told = failure
    ? failureLines(failure)
    : textLines(result ? (result.note ?? '') : t`Not taken, as an earlier step failed.`, 'faint');
  const doubt = result?.doubt ? textLines(result.doubt, 'warn') : [];
  return [line(mark(result !== undefined), title), ...indented([...told, ...doubt])];
}

function verdictLine({ finding, steps, done }: PlannedCure): Line {
  if (done) return line(mark(true), t`A second look no longer finds `, faultLine(finding));
  return steps.some(({ result }) => result?.doubt)
    ? line(span('? ', 'warn'), t`Not known to be cured: `, faultLine(finding))
    : line(mark(false), t`Not cured: `, faultLine(finding));
}

export const curedLines = ({ fixes, steps }: CurePlan): Line[] => [
  ...steps.flatMap((step) => attemptLines(stepTitle(step.write), step)),
  ...fixes.map(verdictLine),
  ...afterwardsLines(fixes),
];

/** Why `fix` leaves a finding, if its own advice does not say. */
export function whyLeft(finding: Finding, { obstacles }: Pick<CurePlan, 'obstacles'>): string | undefined {
  const failure = [...obstacles].find(([blocked]) => faultOf(blocked) === faultOf(finding))?.[1];
  if (failure) return `${failure.message} ${failure.hint}`;
  const { text, choices } = finding.cure?.question ?? {};
  return (
    choices &&
    [text, ...choices.map(({ unlink, label }) => `${label}: clawscope fix --unlink ${JSON.stringify(unlink)}`)].join(
      '\n',
    )
  );
}

const keyOf = ({ write }: Attempt): string => ('target' in write ? whom(write.target) : write.action);

/** Every session of a write to many, with those that it does the same to together. */
export function batchPoints(attempts: readonly Attempt[]): string[] {
  const groups = groupedBy(attempts, ({ proposal }) => proposal?.effects.join(' '));
  return [
    ...[...groups].flatMap(([effects, some]) =>
      effects === undefined
        ? some.map((one) => t`${keyOf(one)} is left out: ${one.failure?.message}`)
        : [...some.map(keyOf), effects],
    ),
    ...routeLines(attempts).map(plainText),
  ];
}

export const batchResultLines = (attempts: readonly Attempt[]): Line[] =>
  attempts.map((one) =>
    line(mark(!one.failure), keyOf(one), faint(`  ${one.failure?.message ?? one.result?.note ?? one.result?.status}`)),
  );
