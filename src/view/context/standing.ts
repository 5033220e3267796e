import { counted, grouped } from '../../model/numbers.ts';
import type { StandingPrompt } from '../../model/standing-prompt.ts';
import { rule, wrap } from '../layout.ts';
import { faint, type Line, line, span, strong, textLines } from '../line.ts';

/** The system prompt with its files of memory, and the tools, in full. */
export function standingLines({ sections, tools }: StandingPrompt, width: number): Line[] {
  return [
    ...sections.flatMap(({ name, text }) => [
      rule(width, line(strong(name), faint(` · ${grouped(text.length)} chars`))),
      ...textLines(text).flatMap((one) => wrap(one, width)),
    ]),
    rule(width, [strong(counted(tools.length, 'tool'))]),
    ...tools.flatMap(({ name, description }) => wrap(line(span(name, 'accent'), ` ${description}`), width)),
  ];
}
