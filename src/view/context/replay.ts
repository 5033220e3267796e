import type { Replay } from '../../inspect/replay/replay.ts';
import type { ScenarioResult } from '../../inspect/replay/scenario.ts';
import { counted, dollars, grouped, percent } from '../../model/numbers.ts';
import { compact } from '../format.ts';
import { clip, table, wrap } from '../layout.ts';
import { faint, joined, type Line, line, type Span, span, strong } from '../line.ts';
import { firstSkipped } from '../search.ts';
import { noteLines } from './summary.ts';

const HOW_LONG = {
  request: 'In this release a pruned view lasts one request: the next carries the whole results again.',
  ttl: 'A pruned view holds until the TTL next runs out.',
  forever: 'In this release a pruned result stays pruned.',
};

/** With no price, cache writes are the best stand-in: they are what costs most. */
const spent = ({ cost, cacheWrite }: ScenarioResult): number => cost ?? cacheWrite;

function difference(outcome: ScenarioResult, without: ScenarioResult): Span {
  const change = spent(outcome) - spent(without);
  if (outcome.rounds === 0 || change === 0) return faint('same');
  const share = Math.abs(change) / spent(without);
  return span(`${change < 0 ? '-' : '+'}${share < 0.01 ? '<1%' : percent(share)}`, change < 0 ? 'good' : 'bad');
}

function verdict({ with: tried, without, ttl }: Replay): Line {
  const own = tried.find((outcome) => outcome.ttl === ttl);
  if (!own || own.whyNever) return line(strong('Pruning would never have fired: '), `${own?.whyNever}.`);
  const change = spent(own) - spent(without);
  const amount = own.cost === null ? `${compact(Math.abs(change))} cacheWrite tokens` : dollars(Math.abs(change));
  const result = change > 0 ? span(`cost ${amount} more`, 'bad') : span(`saved ${amount}`, 'good');
  return line(strong(`With ttl ${ttl} pruning would have fired ${counted(own.rounds, 'time')} and `), result, '.');
}

function chart({ with: tried, without, ttl }: Replay, width: number): Line[] {
  const all = [without, ...tried];
  const most = Math.max(...all.map(spent)) || 1;
  const barWidth = Math.max(4, Math.min(40, width - 58));
  const hasCost = without.cost !== null;
  const rows = all.map((outcome) => {
    const change = outcome === without ? faint('') : difference(outcome, without);
    const name = outcome.ttl === null ? 'off' : `ttl ${outcome.ttl}`;
    return [
      outcome.ttl === ttl ? [strong(`> ${name}`)] : line(`  ${name}`),
      line(outcome !== without && grouped(outcome.rounds)),
      line(compact(outcome.cacheWrite)),
      line(compact(outcome.cacheRead)),
      ...(hasCost ? [line(dollars(outcome.cost ?? 0))] : []),
      [change],
      [span('█'.repeat(Math.round((spent(outcome) / most) * barWidth)), change.tone)],
    ];
  });
  const figures = ['ROUNDS', 'cacheWrite', 'cacheRead', ...(hasCost ? ['COST'] : []), ''];
  const columns = [{ title: '' }, ...figures.map((title) => ({ title, align: 'right' as const })), { title: '' }];
  return table(columns, rows, width).map((one) => clip(one, width));
}

export function replayLines(report: Replay, width: number): Line[] {
  const { sessions, turns, calls, unpricedCalls, ineligible, skipped, viewLasts, without } = report;
  const scope = [sessions !== 1 && counted(sessions, 'session'), counted(turns, 'turn'), counted(calls, 'call')];
  const remarks = [
    HOW_LONG[viewLasts],
    without.guarded > 0 &&
      `Even with pruning off, a size guard cuts old results from ${counted(without.guarded, 'call')}.`,
    without.cost === null && 'No price is configured or recorded, so only tokens are shown.',
    without.cost !== null &&
      unpricedCalls > 0 &&
      `The cost leaves out ${counted(unpricedCalls, 'call')} with no price.`,
    ineligible.calls > 0 &&
      `No round runs for ${counted(ineligible.calls, 'call')} to ${ineligible.providers.join(', ')}.`,
    'The model: a request reads the cache as far as it starts like one of the last 5 minutes (1 hour with long retention), and writes the rest. Output is left out.',
  ];
  return [
    clip(joined([strong('Replay'), span('an estimate', 'warn'), ...scope]), width),
    ...wrap(verdict(report), width),
    ...noteLines(report.notes, width),
    ...(calls > 0
      ? [[], ...chart(report, width), [], ...remarks.flatMap((one) => (one ? wrap([faint(one)], width) : []))]
      : []),
    ...firstSkipped(skipped).flatMap((one) => wrap(one, width)),
  ];
}
