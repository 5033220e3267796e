import type { Titles } from '../inspect/sessions/titles.ts';
import type { DayExplained, Factor } from '../inspect/usage/causes.ts';
import { counted, dollars, grouped, percent } from '../model/numbers.ts';
import { compact } from './format.ts';
import { clip, fit, hanging, wrap } from './layout.ts';
import { faint, type Line, line, type Span, span, strong } from './line.ts';
import { sessionLabel } from './people.ts';
import { firstSkipped } from './search.ts';

const SHOWN_CAUSES = 12;
const AMOUNT_WIDTH = 9;
const TRIGGER_WORDS = { chat: '', heartbeat: 'heartbeats: ', cron: 'cron: ' };

const mean = (value: number): string => (value < 10 ? `${Number(value.toFixed(1))}` : grouped(value));

function factorWords(factor: Factor): string {
  const either = (up: string, down: string): string => (factor.change > 0 ? up : down);
  switch (factor.kind) {
    case 'calls':
      return `${either('more', 'fewer')} calls, ${mean(factor.now)} against the usual ${mean(factor.usual)}`;
    case 'context':
      return `a ${either('larger', 'smaller')} context, ${compact(factor.now)} tokens against the usual ${compact(factor.usual)}`;
    case 'cache':
      return `${either('lost', 'more')} cache hits, ${percent(factor.now)} against the usual ${percent(factor.usual)}`;
    case 'output':
      return `${either('longer', 'shorter')} replies, ${compact(factor.now)} tokens against the usual ${compact(factor.usual)}`;
    case 'model':
      return factor.now === factor.usual
        ? `a ${either('higher', 'lower')} price a token, ${factor.priceRatio.toFixed(1)} times the usual`
        : `a ${either('dearer', 'cheaper')} model, ${factor.now} in place of ${factor.usual}`;
  }
}

export const reasonOf = (factor: Factor): string => TRIGGER_WORDS[factor.trigger] + factorWords(factor);

export function causeLines(explained: DayExplained, titles: Titles, width: number): Line[] {
  const { day, isUnderway, comparedWith, unit, amount, usual, causes, leftOut, skipped, note } = explained;
  if (day === undefined)
    return [line(note ?? 'No model call is recorded.'), ...firstSkipped(skipped)].flatMap((one) => wrap(one, width));
  const sum = (value: number): string => (unit === 'dollars' ? dollars(value) : compact(value));
  const signed = (change: number): Span =>
    span(`${change < 0 ? '-' : '+'}${sum(Math.abs(change))}`, change < 0 ? 'good' : 'warn');
  const heading = line(
    strong(`${day}${isUnderway ? ', so far' : ''}: ${sum(amount)}${unit === 'tokens' ? ' tokens' : ''}`),
    comparedWith.length === 0
      ? '. Nothing was spent before it.'
      : line(
          ', ',
          signed(amount - usual),
          ` against a mean of ${sum(usual)} on the ${counted(comparedWith.length, 'day')} of use before it.`,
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
    causes.length === 0 && 'No session spent more or less than usual.',
    causes.length > SHOWN_CAUSES && `${counted(causes.length - SHOWN_CAUSES, 'more session')} moved it by less.`,
    leftOut > 0 && `Left out: ${counted(leftOut, 'call')} with no known price or no reported usage.`,
  ].flatMap((remark) => (remark ? [[faint(remark)]] : []));
  const closing = [...remarks, ...firstSkipped(skipped)].flatMap((one) => wrap(one, width));
  return [...wrap(heading, width), ...rows, ...(closing.length > 0 ? [[], ...closing] : [])];
}
