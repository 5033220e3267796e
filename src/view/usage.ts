import type { Titles } from '../inspect/sessions/titles.ts';
import type { Grouping, Spending, UsageReport } from '../inspect/usage/usage.ts';
import { t } from '../model/language.ts';
import { counted, dollars, grouped, percent } from '../model/numbers.ts';
import { termFor } from '../model/terms.ts';
import { DAY } from '../model/time.ts';
import { compact, sparkLevel } from './format.ts';
import { clip, fit, type Table, wrap } from './layout.ts';
import { faint, joined, type Line, line, span, strong } from './line.ts';
import { sessionLabel } from './people.ts';
import { firstSkipped } from './search.ts';

interface Figure {
  title: string;
  width: number;
  /** The narrowest screen that shows it. */
  from: number;
  of(spending: Spending): string;
}

const FIGURES: readonly Figure[] = [
  { title: t`CALLS`, width: 8, from: 60, of: ({ calls }) => grouped(calls) },
  { title: t`INPUT`, width: 8, from: 110, of: ({ input }) => compact(input) },
  { title: t`OUTPUT`, width: 8, from: 110, of: ({ output }) => compact(output) },
  { title: t`WRITTEN`, width: 9, from: 110, of: ({ cacheWrite }) => compact(cacheWrite) },
  { title: 'TOKENS', width: 9, from: 0, of: ({ totalTokens }) => compact(totalTokens) },
  { title: t`CACHED`, width: 7, from: 0, of: ({ cacheHitRate }) => percent(cacheHitRate) },
  { title: t`COST`, width: 11, from: 0, of: costText },
];

function costText({ cost, unpricedCalls, unreportedCalls, subscriptionCost }: Spending): string {
  if (cost === null) return '-';
  return `${unpricedCalls + unreportedCalls > 0 ? '≥' : ''}${dollars(cost)}${subscriptionCost > 0 ? '*' : ''}`;
}

/** The `count` days that end with the last one on which anything was spent. */
function lastDays({ days }: UsageReport, count: number): string[] {
  const last = Date.parse(days.at(-1) ?? '');
  return Array.from({ length: count }, (_, at) => new Date(last - (count - 1 - at) * DAY).toJSON()?.slice(0, 10));
}

function sparkline({ cost, costByDay, tokensByDay }: Spending, days: string[]): Line {
  const amounts = days.map((day) => (cost ? costByDay : tokensByDay)[day] ?? 0);
  const most = Math.max(...amounts);

  const unspent = (at: number): string => (tokensByDay[days[at] ?? ''] ? '?' : '·');
  return amounts.map((amount, at) => (amount > 0 ? span(sparkLevel(amount / most), 'accent') : faint(unspent(at))));
}

/** A heading, and the way to draw any one row, so that a long table costs only the rows on screen. */
export function usageTable(
  report: UsageReport,
  by: Grouping,
  titles: Titles,
  width: number,
): { heading: Line; row(one: Spending): Line } {
  const figures = FIGURES.filter(({ from }) => width >= from);
  const room = figures.reduce((left, figure) => left - figure.width, width) - 2;
  const days = lastDays(report, room >= 72 ? 30 : room >= 36 ? 14 : 7);
  const nameWidth = by === 'day' ? 10 : Math.max(10, Math.min(56, room - days.length));
  const measured = report.total.cost ? 'cost' : 'totalTokens';
  const most = report.day.reduce((largest, day) => Math.max(largest, day[measured] ?? 0), 0) || 1;
  const barWidth = Math.max(1, Math.min(40, room - nameWidth));
  const bar = ({ [measured]: amount }: Spending): Line =>
    amount === null ? [faint('?')] : [span('█'.repeat(Math.ceil((amount / most) * barWidth)), 'accent')];
  const cells = (name: Line, cell: (figure: Figure) => Line, chart: Line): Line =>
    clip(line(fit(name, nameWidth), ...figures.map((one) => fit(cell(one), one.width, 'right')), '  ', chart), width);
  return {
    heading: cells([faint(termFor(by).toUpperCase())], ({ title }) => [faint(title)], [
      faint(by === 'day' ? t`BY ${measured === 'cost' ? t`COST` : 'TOKENS'}` : t`${days.length} DAYS`),
    ]),
    row: (one) =>
      cells(
        by === 'session'
          ? sessionLabel(one.name, titles.ofKey(one.name))
          : line(by === 'source' ? termFor(one.name) : one.name),
        (figure) => line(figure.of(one)),
        by === 'day' ? bar(one) : sparkline(one, days),
      ),
  };
}

const period = ({ days }: UsageReport): string => [...new Set([days[0], days.at(-1)])].join(t` to `);

/** The totals as a table of one row. */
export function usageTotals(report: UsageReport): Table {
  const figures = FIGURES.filter(({ from }) => from <= 60).toReversed();
  return {
    columns: [...figures.map(({ title }) => ({ title, align: 'right' as const })), { title: t`PERIOD` }],
    rows: [[...figures.map((figure) => [strong(figure.of(report.total))]), line(period(report))]],
  };
}

export function usageSummary(report: UsageReport, width: number): Line[] {
  const { calls, totalTokens, cacheHitRate, cost } = report.total;
  const facts = [
    cost !== null && strong(costText(report.total)),
    t`${compact(totalTokens)} tokens`,
    t`${percent(cacheHitRate)} cached`,
    counted(calls, 'call'),
    faint(period(report)),
  ];
  return [...(calls > 0 ? wrap(joined(facts), width) : []), ...usageNotes(report, width)];
}

/** What the totals leave out or assume. */
export function usageNotes({ total, model, skipped, uncounted, note }: UsageReport, width: number): Line[] {
  const { calls, unpricedCalls, unreportedCalls, listPricedCalls, priceLists, subscriptionCost } = total;
  const unpriced = model.flatMap((one) => (one.unpricedCalls > 0 ? one.name : [])).slice(0, 3);
  const remarks = [
    subscriptionCost > 0 &&
      t`* ${dollars(subscriptionCost)} of this ran on a subscription: that is its list price, not a bill.`,
    unpricedCalls > 0 &&
      t`No price is known for ${counted(unpricedCalls, 'call')} to ${unpriced.join(', ')}. Give its cost under models.providers.`,
    listPricedCalls > 0 &&
      t`No cost is recorded for ${counted(listPricedCalls, 'call')}, so list prices stand in: ${priceLists.join('; ')}.`,
    unreportedCalls > 0 && t`The provider reported no usage for ${counted(unreportedCalls, 'call')}.`,
    ...(calls > 0 ? uncounted : []),
  ];
  return [
    ...(calls > 0 ? [] : [line(note ?? t`No model call is recorded.`)]),
    ...remarks.flatMap((remark) => (remark ? [[faint(remark)]] : [])),
    ...firstSkipped(skipped),
  ].flatMap((one) => wrap(one, width));
}
