import type { PriceSource } from '../../inspect/replay/prices.ts';
import type { ReplayBasis } from '../../inspect/replay/replay.ts';
import { counted, dollars, percent } from '../../model/numbers.ts';
import type { WindowSource } from '../../rules/model.ts';
import { CATALOGUE } from '../../rules/models/catalogue.ts';
import { compact } from '../format.ts';
import { clip, wrap } from '../layout.ts';
import { faint, joined, type Line, line, span, strong } from '../line.ts';
import { firstSkipped } from '../search.ts';

const HOW_LONG = {
  request: 'In this release a pruned view lasts one request: the next carries the whole results again.',
  ttl: 'A pruned view holds until the TTL next runs out.',
  forever: 'In this release a pruned result stays pruned.',
};

export const SOURCE_WORDS: Record<WindowSource | PriceSource, string> = {
  config: 'from the config',
  gateway: 'from the gateway',
  row: "from the session's row",
  recorded: 'as recorded',
  table: `from ${CATALOGUE.name} of ${CATALOGUE.date}, or a newer price list`,
  guess: 'guessed',
};

export const share = (ratio: number): string => (ratio > 0 && ratio < 0.01 ? '<1%' : percent(ratio));

export function basisHeading(title: string, { sessions, turns, calls }: ReplayBasis, width: number): Line {
  const scope = [sessions !== 1 && counted(sessions, 'session'), counted(turns, 'turn'), counted(calls, 'call')];
  return clip(joined([strong(title), span('an estimate', 'warn'), ...scope]), width);
}

/** How far the replay is from what was really paid. It stands beside every saving. */
export function checkLine({ check, unpricedCalls }: ReplayBasis): Line {
  const { predicted, recorded, error, doubt } = check;
  if (error === null) return line(span('Unchecked: ', 'warn'), 'no call reported its usage.');
  const size = Math.abs(error);
  const spread = doubt / recorded;
  return line(
    'Check: the policy in force replays ',
    span(`${share(size)} ${error < 0 ? 'under' : 'over'}`, size < 0.05 ? 'good' : size < 0.15 ? 'warn' : 'bad'),
    ' the recorded usage',
    unpricedCalls === 0 && ` (${dollars(predicted)} against ${dollars(recorded)})`,
    spread - size >= 0.01 && `, and ${share(spread)} off if no error cancels another`,
    '.',
  );
}

/** Where windows and prices came from, and what was left out. */
export function basisLines(basis: ReplayBasis, width: number): Line[] {
  const { calls, models, unpricedCalls, ineligible, leftOut, skipped, viewLasts } = basis;
  const described = models.map(
    ({ name, window, windowSource, priceSource, cacheRetention }) =>
      `${name}: ${compact(window)} window ${SOURCE_WORDS[windowSource]}, prices ${SOURCE_WORDS[priceSource]}, cache retention ${cacheRetention}.`,
  );
  const remarks = [
    ...new Set(described),
    calls > ineligible.calls && HOW_LONG[viewLasts],
    unpricedCalls > 0 && `Sums in dollars leave out ${counted(unpricedCalls, 'call')} with no known price.`,
    ineligible.calls > 0 &&
      `Pruning never runs for ${counted(ineligible.calls, 'call')} to ${ineligible.providers.join(', ')}.`,
    leftOut.foreign > 0 && `Left out: ${counted(leftOut.foreign, 'call')} that another program made.`,
    leftOut.overflowing > 0 &&
      `Left out: ${counted(leftOut.overflowing, 'call')} for which the unpruned context would not have fitted the window.`,
    calls > 0 && 'Only prompts are counted: output costs the same under every policy.',
  ];
  return [...remarks.flatMap((one) => (one ? [[faint(one)]] : [])), ...firstSkipped(skipped)].flatMap((one) =>
    wrap(one, width),
  );
}
