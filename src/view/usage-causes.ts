import type { Titles } from '../inspect/sessions/titles.ts';
import type { DayExplained, Factor } from '../inspect/usage/causes.ts';
import { t } from '../model/language.ts';
import { counted, dollars, grouped, percent } from '../model/numbers.ts';
import { compact } from './format.ts';
import { clip, fit, hanging, wrap } from './layout.ts';
import { faint, type Line, line, type Span, span, strong } from './line.ts';
import { sessionLabel } from './people.ts';
import { firstSkipped } from './search.ts';

const SHOWN_CAUSES = 12;
const AMOUNT_WIDTH = 9;
const TRIGGER_WORDS = { chat: '', heartbeat: t`heartbeats: `, cron: t`cron: ` };

const mean = (value: number): string => (value < 10 ? `${Number(value.toFixed(1))}` : grouped(value));

function factorWords(factor: Factor): string {
  const either = (up: string, down: string): string => (factor.change > 0 ? up : down);
  switch (factor.kind) {
    case 'calls':
      return t`${either(t`more`, t`fewer`)} calls, ${mean(factor.now)} against the usual ${mean(factor.usual)}`;
    case 'context':
      return t`a ${either(t`larger`, t`smaller`)} context, ${compact(factor.now)} tokens against the usual ${compact(factor.usual)}`;
    case 'cache':
      return t`${either(t`lost`, t`more`)} cache hits, ${percent(factor.now)} against the usual ${percent(factor.usual)}`;
    case 'output':
      return t`${either(t`longer`, t`shorter`)} replies, ${compact(factor.now)} tokens against the usual ${compact(factor.usual)}`;
    case 'model':
      return factor.now === factor.usual
        ? t`a ${either(t`higher`, t`lower`)} price a token, ${factor.priceRatio.toFixed(1)} times the usual`
        : t`a ${either(t`dearer`, t`cheaper`)} model, ${factor.now} in place of ${factor.usual}`;
  }
}

export const reasonOf = (factor: Factor): string => TRIGGER_WORDS[factor.trigger] + factorWords(factor);

export function causeLines(explained: DayExplained, titles: Titles, width: number): Line[] {
  const { day, isUnderway, comparedWith, unit, amount, usual, causes, leftOut, skipped, note } = explained;
  if (day === undefined)
    return [line(note ?? t`No model call is recorded.`), ...firstSkipped(skipped)].flatMap((one) => wrap(one, width));
  const sum = (value: number): string => (unit === 'dollars' ? dollars(value) : compact(value));
  const signed = (change: number): Span =>
    span(`${change < 0 ? '-' : '+'}${sum(Math.abs(change))}`, change < 0 ? 'good' : 'warn');
  const heading = line(
    strong(`${day}${isUnderway ? t`, so far` : ''}: ${sum(amount)}${unit === 'tokens' ? t` tokens` : ''}`),
    comparedWith.length === 0
      ? t`. Nothing was spent before it.`
      : line(
          ', ',
          signed(amount - usual),
          t` against a mean of ${sum(usual)} on the ${counted(comparedWith.length, 'day')} of use before it.`,
        ),
  );
  const rows = causes.slice(0, SHOWN_CAUSES).flatMap((cause) => [
    [],
    clip(
      line(
        fit([signed(cause.change)], AMOUNT_WIDTH, 'right'),
        '  ',
        sessionLabel(cause.sessionKey, titles.ofKey(cause.sessionKey), 'strong'),
        faint(`  ${sum(cause.usual)} → ${sum(cause.amount)}`),
      ),
      width,
    ),
    ...cause.factors.flatMap((factor) => {
      const part = cause.factors.length > 1 && faint(` (${signed(factor.change).text})`);
      return hanging(line(' '.repeat(AMOUNT_WIDTH + 2)), [line(reasonOf(factor), part)], width);
    }),
  ]);
  const remarks = [
    causes.length === 0 && t`No session spent more or less than usual.`,
    causes.length > SHOWN_CAUSES && t`${counted(causes.length - SHOWN_CAUSES, 'more session')} moved it by less.`,
    leftOut > 0 && t`Left out: ${counted(leftOut, 'call')} with no known price or no reported usage.`,
  ].flatMap((remark) => (remark ? [[faint(remark)]] : []));
  const closing = [...remarks, ...firstSkipped(skipped)].flatMap((one) => wrap(one, width));
  return [...wrap(heading, width), ...rows, ...(closing.length > 0 ? [[], ...closing] : [])];
}
