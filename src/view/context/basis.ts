import type { PriceSource } from '../../inspect/replay/prices.ts';
import type { ReplayBasis } from '../../inspect/replay/replay.ts';
import { t } from '../../model/language.ts';
import { counted, dollars, percent } from '../../model/numbers.ts';
import type { WindowSource } from '../../rules/model.ts';
import { CATALOGUE } from '../../rules/models/catalogue.ts';
import { compact } from '../format.ts';
import { clip, wrap } from '../layout.ts';
import { faint, joined, type Line, line, span, strong } from '../line.ts';
import { firstSkipped } from '../search.ts';

const HOW_LONG = {
  request: t`In this release a pruned view lasts one request: the next carries the whole results again.`,
  ttl: t`A pruned view holds until the TTL next runs out.`,
  forever: t`In this release a pruned result stays pruned.`,
};

export const SOURCE_WORDS: Record<WindowSource | PriceSource, string> = {
  config: t`from the config`,
  gateway: t`from the gateway`,
  row: t`from the session's row`,
  recorded: t`as recorded`,
  table: t`from ${CATALOGUE.name} of ${CATALOGUE.date}, or a newer price list`,
  guess: t`guessed`,
};

export const share = (ratio: number): string => (ratio > 0 && ratio < 0.01 ? '<1%' : percent(ratio));

export function basisHeading(title: string, { sessions, turns, calls }: ReplayBasis, width: number): Line {
  const scope = [sessions !== 1 && counted(sessions, 'session'), counted(turns, 'turn'), counted(calls, 'call')];
  return clip(joined([strong(title), span(t`an estimate`, 'warn'), ...scope]), width);
}

/** How far the replay is from what was really paid. It stands beside every saving. */
export function checkLine({ check, unpricedCalls }: ReplayBasis): Line {
  const { predicted, recorded, error, doubt } = check;
  if (error === null) return line(span(t`Unchecked: `, 'warn'), t`no call reported its usage.`);
  const size = Math.abs(error);
  const spread = doubt / recorded;
  return line(
    t`Check: `,
    span(
      error < 0
        ? t`the policy in force replays ${share(size)} under the recorded usage`
        : t`the policy in force replays ${share(size)} over the recorded usage`,
      size < 0.05 ? 'good' : size < 0.15 ? 'warn' : 'bad',
    ),
    unpricedCalls === 0 && t` (${dollars(predicted)} against ${dollars(recorded)})`,
    spread - size >= 0.01 && t`, and ${share(spread)} off if no error cancels another`,
    t`.`,
  );
}

/** Where windows and prices came from, and what was left out. */
export function basisLines(basis: ReplayBasis, width: number): Line[] {
  const { calls, models, unpricedCalls, ineligible, leftOut, skipped, viewLasts } = basis;
  const described = models.map(
    ({ name, window, windowSource, priceSource, cacheRetention }) =>
      t`${name}: ${compact(window)} window ${SOURCE_WORDS[windowSource]}, prices ${SOURCE_WORDS[priceSource]}, cache retention ${cacheRetention}.`,
  );
  const remarks = [
    ...new Set(described),
    calls > ineligible.calls && HOW_LONG[viewLasts],
    unpricedCalls > 0 && t`Sums in dollars leave out ${counted(unpricedCalls, 'call')} with no known price.`,
    ineligible.calls > 0 &&
      t`Pruning never runs for ${counted(ineligible.calls, 'call')} to ${ineligible.providers.join(', ')}.`,
    leftOut.foreign > 0 && t`Left out: ${counted(leftOut.foreign, 'call')} that another program made.`,
    leftOut.overflowing > 0 &&
      t`Left out: ${counted(leftOut.overflowing, 'call')} for which the unpruned context would not have fitted the window.`,
    calls > 0 && t`Only prompts are counted: output costs the same under every policy.`,
  ];
  return [...remarks.flatMap((one) => (one ? [[faint(one)]] : [])), ...firstSkipped(skipped)].flatMap((one) =>
    wrap(one, width),
  );
}
