import { t } from '../../model/language.ts';
import { counted, percent, sumOf } from '../../model/numbers.ts';
import type { Retention } from '../../rules/models/cache.ts';
import { type Candidate, type Candidates, RETENTIONS_TRIED } from './candidates.ts';
import { longestCacheLife, type ReplayBasis, resultOf, whyNever } from './replay.ts';
import { retentionUnder } from './scenario.ts';
import type { ReplayedHistory } from './simulation.ts';

/** A policy together with a cache retention. */
interface Choice {
  candidate: Candidate;
  /** Undefined for the configured one. */
  retention?: Retention;
  /** As a share of the prompt cost without pruning, under the configured retention. */
  saving: number;
}

export interface Decided {
  pruning: 'on' | 'off' | 'undecided';
  reason: string;
  /** What to configure. With `undecided` it is at most a cache retention. */
  choice?: Choice;
}

// Shares of the prompt cost.
const SAME_SAVING = 0.01;
const LEAST_GAIN = 0.02;
const MOST_DOUBT = 0.25;

const LEAST_CALLS = 10;
/** Gaps after which pruning made a difference. */
const LEAST_GAPS = 3;
/** The share of calls that may go to models whose pruning cannot be replayed. */
const MOST_UNKNOWN = 0.1;

export const savingOf = ({ off }: Candidates, candidate: Candidate, retention?: Retention): number =>
  1 - resultOf(candidate, retention).spent / resultOf(off).spent;

function choicesOf(candidates: Candidates, history: ReplayedHistory): Choice[] {
  const isChange = (retention: Retention): boolean =>
    history.models.some(({ model }) => retentionUnder(model, retention) !== model.cache.retention);
  return [undefined, ...RETENTIONS_TRIED.filter(isChange)].flatMap((retention) => {
    const life = longestCacheLife(history, retention);
    return candidates.all
      .filter((one) => one === candidates.off || (one.ttlMs >= life && one.tally.rounds > 0))
      .map((candidate) => ({ candidate, retention, saving: savingOf(candidates, candidate, retention) }));
  });
}

/** Of those that save the most: the one that withholds least, then changes least, then waits longest. */
function gentlestOfBest(choices: Choice[]): Choice | undefined {
  const most = Math.max(...choices.map(({ saving }) => saving));
  const best = choices.filter(({ saving }) => saving >= most - SAME_SAVING);
  const least = Math.min(...best.map(({ candidate }) => candidate.tally.withheld));
  const changes = ({ candidate, retention }: Choice): number =>
    Object.keys(candidate.tuning).length + (retention ? 1 : 0);
  return best
    .filter(({ candidate }) => candidate.tally.withheld === least)
    .sort((a, b) => changes(a) - changes(b) || b.candidate.ttlMs - a.candidate.ttlMs)[0];
}

/** Why nothing at all can be advised. */
function whyNoAdvice({ calls, check, leftOut }: ReplayBasis): string | undefined {
  if (calls === 0 && leftOut.foreign > 0)
    return t`Another program builds the requests, and OpenClaw's pruning has no say.`;
  if (calls === 0) return t`No model call is recorded.`;
  if (check.calls < calls / 2) return t`Too few calls reported their usage to check the replay against.`;
  const doubt = check.doubt / check.recorded;
  if (doubt > MOST_DOUBT)
    return t`The replay misses the recorded usage by ${percent(doubt)}, so it cannot be trusted here.`;
  return undefined;
}

/** Why what pruning would do is not known. */
function whyUnknown({ models, calls }: ReplayedHistory): string | undefined {
  const guessed = models.filter(({ model }) => model.pruner !== 'nobody' && model.windowSource === 'guess');
  if (sumOf(models, ({ clearable }) => clearable) > calls * MOST_UNKNOWN)
    return t`With an API key Anthropic clears old results itself, which cannot be replayed.`;
  if (sumOf(guessed, (one) => one.calls) <= calls * MOST_UNKNOWN) return undefined;
  return t`Rounds depend on the window of ${guessed[0]?.model.name}, which is a guess. Give it with --window.`;
}

const tenths = (share: number): string => (share < 0.1 ? `${(share * 100).toFixed(1)}%` : percent(share));

/** No advice is given where the replay's error is larger than the gain. */
export function decide(candidates: Candidates, history: ReplayedHistory, basis: ReplayBasis): Decided {
  const obstacle = whyNoAdvice(basis);
  if (obstacle) return { pruning: 'undecided', reason: obstacle };
  const doubt = basis.check.doubt / basis.check.recorded;
  const choices = choicesOf(candidates, history);
  const isSure = (gain: number): boolean => gain > Math.max(doubt, LEAST_GAIN);
  const isLongEnough = basis.calls >= LEAST_CALLS;
  const unpruned = choices.filter(({ candidate }) => candidate === candidates.off);
  const off = gentlestOfBest(
    unpruned.filter(({ retention, saving }) => !retention || (isLongEnough && isSure(saving))),
  );
  const on = gentlestOfBest(choices.filter(({ candidate }) => candidate !== candidates.off));
  const undecided = (reason: string): Decided => ({ pruning: 'undecided', reason, choice: off?.retention && off });

  const unknown = whyUnknown(history);
  if (unknown) return undecided(unknown);
  if (!on) {
    const life = longestCacheLife(history);
    const soonest = candidates.plain.find(({ ttlMs }) => ttlMs >= life);
    const why = soonest ? whyNever(soonest, basis) : t`the cache outlives every TTL that was tried`;
    const isLeftToProvider = history.models.some(({ model }) => model.pruner === 'provider');
    const reason = isLeftToProvider
      ? t`Few prompts or none were large enough for Anthropic's own clearing, and pruning would never have run.`
      : t`Pruning would never have fired: ${why}.`;
    const isSettled = isLongEnough || history.models.every(({ model }) => model.pruner === 'nobody');
    return isSettled ? { pruning: 'off', reason, choice: off } : undecided(t`${reason} The history is short, though.`);
  }
  const { rounds, shortened } = on.candidate.tally;
  const gain = on.saving - (off?.saving ?? 0);
  const beside = off?.retention ? t` than cache retention "${off.retention}" alone` : '';
  const effect =
    gain < 0 ? t`costs ${tenths(-gain)} more${beside}` : t`saves ${tenths(gain)}${beside && t` more${beside}`}`;
  if (Math.max(rounds, shortened) < LEAST_GAPS)
    return undecided(t`At best pruning ${effect}, but that rests on only ${counted(rounds, 'run')}.`);
  if (isSure(gain)) return { pruning: 'on', reason: t`Pruning ${effect}, over ${counted(rounds, 'run')}.`, choice: on };
  if (gain + doubt > LEAST_GAIN)
    return undecided(t`At best pruning ${effect}, and the replay may be ${tenths(doubt)} off.`);
  return {
    pruning: 'off',
    reason: t`At best pruning ${effect}, which is not worth what the model would lose.`,
    choice: off,
  };
}
