import type { Coverage } from '../doctor/coverage.ts';
import { gistOfFinding } from '../doctor/known-errors.ts';
import { groupedBy } from '../model/collections.ts';
import type { Finding, Severity, Unchecked } from '../model/finding.ts';
import { t } from '../model/language.ts';
import { enumerated, listed } from '../model/numbers.ts';
import { findingLines, severityMark } from './findings.ts';
import { counted, grouped, shortKey, shortPlace } from './format.ts';
import { fit, hanging, wrap } from './layout.ts';
import { faint, joined, type Line, line, span, widthOf } from './line.ts';
import { whom } from './people.ts';

const MOST_OF_A_CODE = 10;
const MEASURED_ROWS = 200;
const COUNTS: Record<Severity, (count: number) => string> = {
  error: (count) => counted(count, 'error'),
  warning: (count) => counted(count, 'warning'),
  info: (count) => counted(count, 'note'),
};

/** `2 errors, 1 warning` */
export function findingCounts(findings: readonly Finding[]): string {
  const groups = groupedBy(findings, ({ severity }) => severity);
  return enumerated([...groups].map(([severity, { length }]) => COUNTS[severity](length))) || t`nothing wrong`;
}

export const uncheckedLines = (unchecked: readonly Unchecked[], width: number): Line[] =>
  unchecked.flatMap(({ what, why }) =>
    hanging(line(faint('? ')), [line(t`Not examined: ${what}. `, faint(why))], width),
  );

/** What was examined and with what result, then what was not. */
export function coverageLines({ checked, unchecked }: Coverage, findings: readonly Finding[], width: number): Line[] {
  const summary = t`Examined ${listed(checked)}: ${findingCounts(findings)}.`;
  return [
    ...wrap(line(span(summary, findings.length > 0 ? 'strong' : 'good')), width),
    ...uncheckedLines(
      unchecked.filter(({ isAlways }) => !isAlways),
      width,
    ),
  ];
}

/** Findings of a kind together, and no more of one kind than anyone would read. */
export function doctorLines(
  report: Coverage & { findings: Finding[] },
  note: string | undefined,
  width: number,
): Line[] {
  const { findings } = report;
  const kinds = groupedBy(findings, ({ severity, code }) => `${severity} ${code}`);
  const blocks = [...kinds.values()].flatMap((kind) => {
    const more = kind.length - MOST_OF_A_CODE;
    return [
      ...kind.slice(0, MOST_OF_A_CODE).map((finding) => findingLines(finding, width)),
      ...(more > 0 ? [[line(faint(t`… and ${grouped(more)} more ${kind[0]?.code}; --json lists them all`))]] : []),
    ];
  });
  return [
    ...blocks.flatMap((block) => [...block, []]),
    ...(note ? wrap(line(note), width) : []),
    ...coverageLines(report, findings, width),
  ];
}

function subjectOf({ sessionKey, sessionKeys = [], names, file, line: number }: Finding): Line {
  if (!sessionKey) return line(file && shortPlace({ file, line: number }));
  return line(sessionKeys.length > 1 && faint(`${sessionKeys.length}× `), names?.[sessionKey] ?? shortKey(sessionKey));
}

/** Draws one line for a list, in columns as wide as the first of these findings need. */
export function findingRows(findings: readonly Finding[]): (finding: Finding, width: number) => Line {
  const measured = findings.slice(0, MEASURED_ROWS);
  const codeWidth = Math.max(0, ...measured.map(({ code }) => code.length));
  const subjectWidth = Math.max(0, ...measured.map((finding) => widthOf(subjectOf(finding))));
  return (finding, width) => {
    const subject = fit(subjectOf(finding), Math.min(subjectWidth, Math.floor(width * 0.25)));
    return line(
      severityMark(finding.severity),
      ` ${finding.code.padEnd(codeWidth)}  `,
      subject,
      '  ',
      joined([gistOfFinding(finding), faint(finding.message)]),
    );
  };
}

/** As plain text, to search or to copy. */
export function findingText({ severity, code, sessionKey, names, file, line: number, message, fix }: Finding): string {
  const heading = [
    severity,
    code,
    sessionKey && whom({ key: sessionKey, name: names?.[sessionKey] }),
    file && `${file}${number ? `:${number}` : ''}`,
  ];
  return t`${heading.filter(Boolean).join(' ')}\n${message}\nfix: ${fix}`;
}
