import type { Finding, Severity } from '../model/finding.ts';
import { sessionsOf } from '../model/finding.ts';
import { listed } from '../model/numbers.ts';
import { shortKey, shortPlace } from './format.ts';
import { hanging } from './layout.ts';
import { faint, joined, type Line, line, type Span, span, strong, textLines } from './line.ts';

export const severityMark = (severity: Severity): Span =>
  ({ error: span('✗', 'bad'), warning: span('!', 'warn'), info: faint('i') })[severity];

export const briefLines = ({ severity, message }: Finding, width: number): Line[] =>
  hanging(line(severityMark(severity), ' '), [line(message)], width);

function cureLines({ cure, code }: Finding): Line[] {
  if (!cure) return [];
  const command = cure.question ? 'clawscope fix --unlink CHANNEL:ID' : `clawscope fix --code ${code}`;
  return [line(span(command, 'code'), ' plans a cure and asks. By hand:')];
}

export function findingLines(finding: Finding, width: number): Line[] {
  const { code, severity, message, fix, sessionKey, file, snippet } = finding;
  const heading = joined([
    strong(code),
    sessionKey && listed(sessionsOf(finding).map(shortKey), 3),
    file && faint(shortPlace({ ...finding, file })),
  ]);
  return [
    ...hanging(line(severityMark(severity), ' '), [heading, ...textLines(message)], width),
    ...hanging(
      line(faint('  fix: ')),
      [...cureLines(finding), ...textLines(fix), ...(snippet ? textLines(snippet, 'code') : [])],
      width,
    ),
  ];
}
