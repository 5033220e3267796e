import type { Finding, Severity } from '../model/finding.ts';
import { sessionsOf } from '../model/finding.ts';
import { t } from '../model/language.ts';
import { listed } from '../model/numbers.ts';
import { shortKey, shortPlace } from './format.ts';
import { hanging } from './layout.ts';
import { faint, joined, type Line, line, type Span, span, strong, textLines } from './line.ts';
import { sessionLabel } from './people.ts';

export const severityMark = (severity: Severity): Span =>
  ({ error: span('✗', 'bad'), warning: span('!', 'warn'), info: faint('i') })[severity];

export const briefLines = ({ severity, message }: Finding, width: number): Line[] =>
  hanging(line(severityMark(severity), ' '), [line(message)], width);

function cureLines({ cure, code }: Finding): Line[] {
  if (!cure) return [];
  const command = cure.question ? 'clawscope fix --unlink CHANNEL:ID' : `clawscope fix --code ${code}`;
  return [line(span(command, 'code'), t` plans a cure and asks. By hand:`)];
}

/** Whose sessions it is about. One alone has its key beside the name. */
export function sessionsLine(finding: Finding): Line {
  const [only, ...others] = sessionsOf(finding);
  const nameOf = (key: string): string | undefined => finding.names?.[key];
  if (only !== undefined && others.length === 0) return sessionLabel(only, nameOf(only));
  return line(
    listed(
      sessionsOf(finding).map((key) => nameOf(key) ?? shortKey(key)),
      3,
    ),
  );
}

export function findingLines(finding: Finding, width: number): Line[] {
  const { code, severity, message, fix, sessionKey, file, snippet } = finding;
  const heading = joined([
    strong(code),
    sessionKey && sessionsLine(finding),
    finding.dismissed && faint(t`dismissed`),
    file && faint(shortPlace({ ...finding, file })),
  ]);
  return [
    ...hanging(line(severityMark(severity), ' '), [heading, ...textLines(message)], width),
    ...hanging(
      line(faint(t`  fix: `)),
      [...cureLines(finding), ...textLines(fix), ...(snippet ? textLines(snippet, 'code') : [])],
      width,
    ),
  ];
}
