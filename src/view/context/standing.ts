import type { FixedPart, FixedPromptUse } from '../../inspect/context/fixed-prompt.ts';
import type { Preview } from '../../inspect/context/preview.ts';
import { t } from '../../model/language.ts';
import { counted, dollars, grouped, percent, sumOf } from '../../model/numbers.ts';
import type { StandingPrompt } from '../../model/standing-prompt.ts';
import { termFor } from '../../model/terms.ts';
import { calendarDay, compact, dateTime } from '../format.ts';
import { rule, table, wrap } from '../layout.ts';
import { faint, type Line, line, span, strong, textLines } from '../line.ts';
import { firstSkipped } from '../search.ts';

const tokensOf = (parts: readonly FixedPart[]): number => sumOf(parts, ({ tokens }) => tokens);
const costOf = (parts: FixedPromptUse['parts']): string =>
  parts.some(({ dollarsADay }) => dollarsADay !== undefined)
    ? dollars(sumOf(parts, ({ dollarsADay = 0 }) => dollarsADay))
    : '';

function verdictLines({ parts, modelCalls, since, snippet, skipped }: FixedPromptUse): Line[] {
  const tools = parts.filter(({ kind }) => kind === 'tool');
  const unused = tools.filter(({ calls }) => calls === 0);
  const cost = costOf(parts);
  const whole = line(
    strong(t`${compact(tokensOf(parts))} tokens go with every request`),
    cost && t`, for about ${cost} a day`,
    t`.`,
  );
  if (unused.length === 0 || modelCalls === 0) return [whole];
  const record = `${counted(modelCalls, 'model call')}${since === undefined ? '' : t` since ${calendarDay(since)}`}`;
  return [
    whole,
    line(
      unused.length === 1
        ? t`1 of ${counted(tools.length, 'tool')} was never called in ${record}: `
        : t`${unused.length} of ${counted(tools.length, 'tool')} were never called in ${record}: `,
      span(
        t`${percent(tokensOf(unused) / tokensOf(tools))} of the tools' text${cost && t`, ${costOf(unused)} a day`}`,
        'warn',
      ),
      t`.`,
    ),
    ...firstSkipped(skipped),
    ...(snippet ? [[faint(t`The config that leaves them out is under the table.`)]] : []),
  ];
}

const snippetLines = ({ snippet }: FixedPromptUse): Line[] =>
  snippet
    ? [
        [],
        line(t`This leaves the unused tools out, for every agent. Keep any that you will need:`),
        ...textLines(snippet, 'code'),
      ]
    : [];

function partLines({ parts, callsADay, unpricedCalls }: FixedPromptUse, width: number): Line[] {
  const total = tokensOf(parts);
  const columns = [
    { title: t`PART`, shrinks: true },
    { title: t`KIND` },
    ...['TOKENS', t`SHARE`, t`A DAY`, t`CALLED`].map((title) => ({ title, align: 'right' as const })),
  ];
  const rows = parts.map((part) => [
    line(part.name),
    [faint(termFor(part.kind))],
    line(grouped(part.tokens)),
    line(percent(part.tokens / total)),
    line(costOf([part])),
    part.calls === undefined ? [] : [part.calls === 0 ? span(t`never`, 'warn') : span(`${grouped(part.calls)}×`)],
  ]);
  const basis = t`Tokens are estimated. Costs are at this agent's ${counted(Math.round(callsADay), 'call')} a day of the last week${unpricedCalls > 0 ? t`, less ${grouped(unpricedCalls)} with no known price` : ''}.`;
  return [...table(columns, rows, width), ...wrap([faint(basis)], width)];
}

const textUnder = (title: string, text: string, width: number): Line[] => [
  rule(width, line(strong(title), faint(t` · ${grouped(text.length)} chars`))),
  ...textLines(text).flatMap((one) => wrap(one, width)),
];

const standingLines = ({ sections, tools }: StandingPrompt, width: number): Line[] => [
  ...sections.flatMap(({ name, text }) => textUnder(name, text, width)),
  rule(width, [strong(counted(tools.length, 'tool'))]),
  ...tools.flatMap(({ name, description }) => wrap(line(span(name, 'accent'), ` ${description}`), width)),
];

/** What goes with every request: what each part costs, and the text itself where that is known. */
export function fixedPromptPage({ standing }: Preview, use: FixedPromptUse, width: number): Line[] {
  const { parts, recorded } = use;
  const wrapped = (lines: Line[]): Line[] => lines.flatMap((one) => wrap(one, width));
  const say = (text: string): Line[] => wrapped([[faint(text)]]);
  const breakdown =
    parts.length > 0
      ? [...wrapped(verdictLines(use)), [], ...partLines(use, width), ...wrapped(snippetLines(use))]
      : say(t`This session's row has no report of its system prompt. OpenClaw writes one with each turn.`);
  if (standing && (standing.sections.length > 0 || !recorded))
    return [...breakdown, [], ...standingLines(standing, width)];
  if (recorded)
    return [
      ...breakdown,
      [],
      ...textUnder(t`System prompt, as recorded ${dateTime(recorded.at)}`, recorded.text, width),
    ];
  return [
    ...breakdown,
    ...say(t`No record holds the text: a trajectory has it only if it is short, as in cron jobs and sub-agents.`),
  ];
}
