import type { Replay, ScenarioResult } from '../../inspect/replay/replay.ts';
import { t } from '../../model/language.ts';
import { counted, dollars, grouped } from '../../model/numbers.ts';
import { compact } from '../format.ts';
import { clip, type Table, table, wrap } from '../layout.ts';
import { faint, type Line, line, type Span, span, strong } from '../line.ts';
import { basisHeading, basisLines, checkLine, share } from './basis.ts';
import { noteLines } from './summary.ts';

function difference(outcome: ScenarioResult, without: ScenarioResult, doubt: number): Span {
  const change = outcome.spent - without.spent;
  if (outcome.rounds === 0 || change === 0) return faint(t`same`);
  const tone = Math.abs(change) <= doubt ? 'faint' : change < 0 ? 'good' : 'bad';
  return span(`${change < 0 ? '-' : '+'}${share(Math.abs(change) / without.spent)}`, tone);
}

function outcomeLine(outcome: ScenarioResult, { without, check }: Replay): Line {
  const change = outcome.spent - without.spent;
  const amount = without.cost === null ? share(Math.abs(change) / without.spent) : dollars(Math.abs(change));
  const isInDoubt = check.error === null || Math.abs(change) <= check.doubt;
  const result = change > 0 ? t`cost ${amount} more` : t`saved ${amount}`;
  return line(
    strong(t`With ttl ${outcome.ttl} pruning would have fired ${counted(outcome.rounds, 'time')} and `),
    span(result, isInDoubt ? 'warn' : change > 0 ? 'bad' : 'good'),
    isInDoubt && (check.error === null ? t`, which cannot be checked` : t`, which is within the replay's error`),
    t`.`,
  );
}

/** The policy's own TTL, and the best of the others if that is clearly better. */
function verdicts(report: Replay): Line[] {
  const { with: tried, ttl, check } = report;
  const own = tried.find((outcome) => outcome.ttl === ttl);
  if (!own) return [];
  const [best] = tried.filter(({ outlastsCache }) => outlastsCache).sort((a, b) => a.spent - b.spent);
  const isBetter = best && best.rounds > 0 && own.spent - best.spent > Math.max(check.doubt, own.spent / 100);
  return [
    own.whyNever ? line(strong(t`Pruning would never have fired: `), t`${own.whyNever}.`) : outcomeLine(own, report),
    ...(isBetter ? [line(outcomeLine(best, report), t` That is the better TTL.`)] : []),
  ];
}

function chart({ with: tried, without, ttl, check }: Replay, width: number): Table {
  const all = [without, ...tried];
  const most = Math.max(...all.map(({ spent }) => spent)) || 1;
  const barWidth = Math.max(4, Math.min(40, width - 62));
  const hasCost = without.cost !== null;
  const rows = all.map((outcome) => {
    const change = outcome === without ? faint('') : difference(outcome, without, check.doubt);
    const name = outcome.ttl === null ? t`off` : `ttl ${outcome.ttl}`;
    return [
      outcome.ttl === ttl ? [strong(`> ${name}`)] : line(`  ${name}`),
      line(outcome !== without && `${grouped(outcome.rounds)}×`),
      line(compact(outcome.cacheWrite)),
      line(compact(outcome.cacheRead)),
      ...(hasCost ? [line(dollars(outcome.cost ?? 0))] : []),
      [change],
      [span('█'.repeat(Math.round((outcome.spent / most) * barWidth)), change.tone)],
    ];
  });
  const figures = [t`PRUNED`, t`CACHE WRITE`, t`CACHE READ`, ...(hasCost ? [t`COST`] : []), t`CHANGE`];
  const columns = [{ title: '' }, ...figures.map((title) => ({ title, align: 'right' as const })), { title: '' }];
  return { columns, rows };
}

/** The text above and below the table, for a caller that draws the table itself in `tableWidth`. */
export function replayParts(
  report: Replay,
  width: number,
  tableWidth = width,
): { above: Line[]; table?: Table; below: Line[] } {
  const { calls, without, notes } = report;
  const guarded = t`Even with pruning off, a size guard cuts old results from ${counted(without.guarded, 'call')}.`;
  const gap = calls > 0 ? [[]] : [];
  return {
    above: [
      basisHeading(t`Replay`, report, width),
      ...[...verdicts(report), ...(calls > 0 ? [checkLine(report)] : [])].flatMap((one) => wrap(one, width)),
      ...noteLines(notes, width),
      ...gap,
    ],
    table: calls > 0 ? chart(report, tableWidth) : undefined,
    below: [...gap, ...(without.guarded > 0 ? wrap([faint(guarded)], width) : []), ...basisLines(report, width)],
  };
}

export function replayLines(report: Replay, width: number): Line[] {
  const { above, table: cells, below } = replayParts(report, width);
  return [...above, ...(cells ? table(cells.columns, cells.rows, width) : []).map((one) => clip(one, width)), ...below];
}
