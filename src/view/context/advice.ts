import { configSnippet } from '../../config/spellings.ts';
import type { Advice, Recommendation } from '../../inspect/replay/recommend.ts';
import { t } from '../../model/language.ts';
import { counted, dollars, grouped } from '../../model/numbers.ts';
import { tokensIn } from '../../rules/pruning/size.ts';
import { compact } from '../format.ts';
import { clip, table, wrap } from '../layout.ts';
import { faint, type Line, line, span, strong, textLines } from '../line.ts';
import { basisHeading, basisLines, checkLine, share } from './basis.ts';
import { noteLines } from './summary.ts';

const SHOWN_TOOLS = 8;

export const adviceSnippet = ({ config }: Recommendation): string | undefined =>
  config === undefined ? undefined : configSnippet([], config);

function verdictLine({ pruning, ttl, cacheRetention, reason }: Recommendation): Line {
  const verdicts = {
    on: span(t`Prune, with ttl ${ttl}.`, 'good'),
    off: strong(t`Do not prune.`),
    undecided: span(t`Undecided about pruning.`, 'warn'),
  };
  return line(
    verdicts[pruning],
    cacheRetention &&
      span(
        pruning === 'off'
          ? t` Set cache retention "${cacheRetention}" instead.`
          : t` Set cache retention "${cacheRetention}".`,
        'good',
      ),
    ` ${reason}`,
  );
}

function savingLines({ saving, configuredSaving = 0, cost, changes }: Recommendation): Line[] {
  const size = share(Math.abs(configuredSaving));
  const today = t`The configured policy ${configuredSaving > 0 ? t`saves ${size}` : t`costs ${size} more than none`}.`;
  const saves =
    saving !== undefined &&
    line(
      t`Following this saves `,
      strong(share(saving)),
      t` of the prompt cost`,
      cost && t` (${dollars(cost.with)} instead of ${dollars(cost.without)})`,
      t`.`,
    );
  return [saves, changes.length > 0 && configuredSaving !== 0 && line(today)].filter((one) => one !== false);
}

function lossLines({ losses }: Recommendation, width: number): Line[] {
  if (losses.length === 0) return [];
  const figures = [t`TRIMMED`, t`CLEARED`, 'TOKENS'].map((title) => ({ title, align: 'right' as const }));
  const rows = losses
    .slice(0, SHOWN_TOOLS)
    .map(({ tool, trimmed, cleared, chars }) =>
      [tool, grouped(trimmed), grouped(cleared), compact(tokensIn(chars))].map((text) => line(text)),
    );
  const more = losses.length - SHOWN_TOOLS;
  return [
    [],
    [strong(t`Old results that the model would lose`)],
    ...table([{ title: t`TOOL`, shrinks: true }, ...figures], rows, width),
    ...(more > 0 ? [[faint(t`and ${counted(more, 'more tool')}`)]] : []),
  ].map((one) => clip(one, width));
}

function configLines(recommendation: Recommendation, howToApply: string, width: number): Line[] {
  const snippet = adviceSnippet(recommendation);
  if (!snippet) return [];
  const remark = recommendation.changes.length > 0 ? howToApply : t`configured already`;
  return [
    [],
    ...[line(strong(t`Config`), faint(` · ${remark}`)), ...textLines(snippet, 'code')].flatMap((one) =>
      wrap(one, width),
    ),
  ];
}

/** The verdict, the saving and its check, not yet wrapped. */
export function answerLines(advice: Advice): Line[] {
  const { recommendation, calls } = advice;
  return [verdictLine(recommendation), ...savingLines(recommendation), ...(calls > 0 ? [checkLine(advice)] : [])];
}

/** The answer, then why it can be believed, what it loses, and how to get it. */
export function adviceLines(advice: Advice, howToApply: string, width: number): Line[] {
  const { recommendation, calls, tried, notes } = advice;
  return [
    basisHeading(t`Recommendation`, advice, width),
    ...answerLines(advice).flatMap((one) => wrap(one, width)),
    ...noteLines(notes, width),
    ...configLines(recommendation, howToApply, width),
    ...lossLines(recommendation, width),
    ...(calls > 0
      ? [[], ...wrap([faint(t`${tried} policies were replayed, each with a short and a long cache.`)], width)]
      : []),
    ...basisLines(advice, width),
  ];
}
