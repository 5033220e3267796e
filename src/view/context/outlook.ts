import type { Outlook } from '../../inspect/context/outlook.ts';
import type { Preview } from '../../inspect/context/preview.ts';
import { t } from '../../model/language.ts';
import { counted, percent } from '../../model/numbers.ts';
import { roughDuration } from '../../model/time.ts';
import { compact } from '../format.ts';
import { type Line, line, span, strong } from '../line.ts';

function whyNothing({ request: { model, planned, policy } }: Preview, obstacle: Outlook['obstacle']): string {
  switch (obstacle) {
    case 'provider':
      return t`calls to ${model.provider} are never pruned`;
    case 'provider-threshold':
      return t`${model.provider} clears old results itself, and only in a larger context`;
    case 'ttl':
      return t`a ttl of 0 never runs out`;
    case 'fill': {
      // Rounding must not bring it up to the threshold that it misses.
      const fill = Math.max(0, Math.min(planned?.fill ?? 0, policy.softTrimRatio - 0.01));
      return t`this session fills ${percent(fill)} of its window with messages, and it starts at ${percent(policy.softTrimRatio)}`;
    }
    case 'no-results':
      return t`no tool result is old enough`;
    default:
      return t`no old tool result is long enough`;
  }
}

/** What pruning does to this context, in one sentence. */
export function outlookLine(preview: Preview): Line {
  const { outlook, request, isWhatIf, aheadMs, foreign, before, overhead, counted: lastCount } = preview;
  const { results, tokens, when, inMs = aheadMs, obstacle } = outlook;
  if (foreign) return [strong(t`${foreign} builds this session's requests, so there is no preview.`)];
  const isOn = request.policy.enabled;
  if (when === 'never')
    return line(
      strong(t`Pruning ${isOn && !isWhatIf ? t`changes` : t`would change`} nothing`),
      t`: ${whyNothing(preview, obstacle)}.`,
    );
  const estimate = before.tokens + (overhead?.tokens ?? 0);
  // Until a round has run, the last call's count is of the same messages, and holds what the estimate lacks.
  const total = when === 'now' ? estimate : Math.max(estimate, lastCount ?? 0);
  const cut = span(t`${counted(results, 'old tool result')}, ${compact(tokens)} of ${compact(total)} tokens`, 'good');
  if (!isOn)
    return line(
      strong(when === 'now' ? t`Pruning is off, but earlier it cut ` : t`Pruning is off. It would cut `),
      cut,
      t`.`,
    );
  const verb = isWhatIf ? t`would cut` : when === 'now' ? t`cuts` : t`will cut`;
  const wait =
    (when === 'later' || aheadMs) &&
    t`, once the chat has been quiet for ${request.policy.ttl}${inMs ? t` (in ${roughDuration(inMs)})` : ''}`;
  return line(strong(t`Pruning ${verb} `), cut, wait || undefined, t`.`);
}
