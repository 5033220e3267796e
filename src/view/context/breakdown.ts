import type { Preview } from '../../inspect/context/preview.ts';
import { type Share, sharesBy } from '../../inspect/context/rows.ts';
import { t } from '../../model/language.ts';
import { grouped, percent } from '../../model/numbers.ts';
import { termFor } from '../../model/terms.ts';
import { tokensIn } from '../../rules/pruning/size.ts';
import { compact, dateTime } from '../format.ts';
import { clip, fit, flow, wrap } from '../layout.ts';
import { faint, type Line, line, span, strong } from '../line.ts';
import { SOURCE_WORDS } from './basis.ts';
import { roleName } from './rows.ts';

const SHOWN = 5;

const totalOf = ({ after, overhead }: Preview): number => after.tokens + (overhead?.tokens ?? 0);

/** The estimate beside what the provider last counted, and the room left before a flush and a compaction. */
export function budgetLines(preview: Preview, width: number): Line[] {
  const { overhead, lastCall, thresholds, turn } = preview;
  if (preview.foreign) return lastCall ? [line(t`last call ${compact(lastCall.tokens)} tokens`)] : [];
  const total = totalOf(preview);
  const distance = (name: string, at: number | undefined): Line => {
    if (at === undefined) return [faint(t`${name} off`)];
    return at > total
      ? line(t`${name} in ${compact(at - total)} tokens`)
      : [span(t`${name} due (${compact(at)} tokens)`, 'warn')];
  };
  const [which, real] = turn?.tokens
    ? [t`that`, turn.tokens]
    : [lastCall?.isOutdated ? t`last reported` : t`last`, lastCall?.tokens];
  const previewed = !turn?.tokens && lastCall?.previewed !== undefined && t`, ${compact(lastCall.previewed)} previewed`;
  const call =
    real &&
    line(t`${which} call ${compact(real)} tokens`, previewed && span(previewed, lastCall?.differs ? 'warn' : 'plain'));
  const estimate = line(
    t`estimate `,
    strong(compact(total)),
    faint(t` tokens ${overhead ? t`with` : t`without`} system`),
  );
  const flush = preview.hasFlushed
    ? [faint(t`memory notes saved`)]
    : distance(t`memory note-taking`, thresholds.flushAt);
  const distances = [flush, distance(t`compaction`, thresholds.compactAt)];
  return flow([estimate, ...(call ? [line(call)] : []), ...distances], width, faint(' · '));
}

function shareLine({ name, count, tokensBefore, tokensAfter }: Share, total: number, width: number): Line {
  const barWidth = width < 76 ? 8 : 20;
  const nameWidth = Math.max(12, Math.min(44, width - barWidth - 28));
  const ratio = tokensAfter / Math.max(1, total);
  return line(
    fit(line(`  ${name}`, count > 1 && faint(` ×${count}`)), nameWidth),
    fit([strong(compact(tokensAfter))], 7, 'right'),
    fit(line(percent(ratio)), 5, 'right'),
    ' ',
    fit([span('█'.repeat(Math.min(barWidth, Math.ceil(ratio * barWidth))), 'accent')], barWidth + 1),
    compact(tokensBefore) !== compact(tokensAfter) && faint(t`stored ${compact(tokensBefore)}`),
  );
}

/** What fills the request: by role, by tool, and the largest messages. */
export function breakdownLines(preview: Preview, width: number): Line[] {
  const { rows, overhead, lastCall, fixedParts, request, foreign } = preview;
  if (foreign) return [];
  const unpruned = (name: string, tokens: number, count = 1): Share => ({
    name,
    count,
    tokensBefore: tokens,
    tokensAfter: tokens,
  });
  const fixed = overhead ? [unpruned(t`fixed prompt`, overhead.tokens)] : [];
  const standingShares = fixedParts
    .slice(0, SHOWN)
    .map(({ kind, name, tokens }) => unpruned(`${kind === 'instructions' ? '' : `${termFor(kind)} `}${name}`, tokens));
  const largest = rows
    .toSorted((a, b) => b.sizeAfter - a.sizeAfter)
    .slice(0, SHOWN)
    .map((row) => ({
      name: `${row.toolName ?? roleName(row.role)} ${row.subject()}`,
      count: 1,
      tokensBefore: tokensIn(row.sizeBefore),
      tokensAfter: tokensIn(row.sizeAfter),
    }));
  const section = (title: string, shares: Share[]): Line[] =>
    shares.length > 0
      ? [[strong(title)], ...shares.map((share) => clip(shareLine(share, totalOf(preview), width), width))]
      : [];
  const source = {
    systemPromptReport: t`sized from the row's systemPromptReport`,
    lastCall: t`sized from what the counted tokens leave unexplained`,
  };
  const remarks = [
    overhead?.source !== 'engine' &&
      overhead?.source !== 'transcript' &&
      t`System prompt and tool schemas are not on disk: ${overhead ? source[overhead.source] : t`their size is unknown`}.`,
    t`${request.model.provider}/${request.model.id}: window ${SOURCE_WORDS[request.model.windowSource]}, cache retention ${request.model.cache.retention}.`,
    lastCall?.time &&
      t`The last call (${dateTime(lastCall.time)}) had ${grouped(lastCall.tokens)} tokens, ${grouped(lastCall.cacheRead)} from the cache.`,
  ];
  return [
    ...section(t`Tokens sent, by role`, [...fixed, ...sharesBy(rows, ({ role }) => roleName(role))]),
    ...section(t`Largest in the fixed prompt`, standingShares),
    ...section(
      t`By tool`,
      sharesBy(rows, ({ toolName }) => toolName),
    ),
    ...section(t`Largest`, largest),
    ...remarks.flatMap((remark) => (remark ? wrap([faint(remark)], width) : [])),
  ];
}
