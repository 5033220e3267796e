import { t } from '../../model/language.ts';
import { counted, percent, sumOf } from '../../model/numbers.ts';
import type { Session } from '../../model/session.ts';
import { type Job, parseDuration } from '../../model/time.ts';
import type { WindowSource } from '../../rules/model.ts';
import { cacheLifeOf, type Retention } from '../../rules/models/cache.ts';
import type { PruningRules } from '../../rules/profiles/pruning.ts';
import { policyOf } from '../../rules/pruning/policy.ts';
import type { Installation } from '../../storage/installation.ts';
import { type Bill, emptyBill } from './cache.ts';
import type { PriceSource } from './prices.ts';
import { retentionUnder, type Trial, trialOf } from './scenario.ts';
import { type ReplayedHistory, type ReplaySupposition, roundSettingsOf, simulate } from './simulation.ts';

const TTLS_TRIED = ['1m', '5m', '15m', '1h'];

export interface ScenarioResult extends Bill, Pick<Trial['tally'], 'expired' | 'overRatio' | 'rounds' | 'guarded'> {
  /** Null for pruning off. */
  ttl: string | null;
}

/** What a replay or a recommendation rests on. */
export interface ReplayBasis extends Omit<ReplayedHistory, 'models'> {
  models: {
    name: string;
    calls: number;
    window: number;
    windowSource: WindowSource;
    priceSource: PriceSource;
    cacheRetention: Retention;
  }[];
  /** Calls that no round here would touch, by the provider they went to. */
  ineligible: { calls: number; providers: string[] };
  /** Calls that `cost` leaves out. */
  unpricedCalls: number;
  viewLasts: PruningRules['viewLasts'];
}

export interface Replay extends ReplayBasis {
  /** The policy's own. */
  ttl: string;
  without: ScenarioResult;
  /** Shortest TTL first. */
  with: (ScenarioResult & { outlastsCache: boolean; whyNever?: string })[];
}

/** These TTLs and the policy's own, shortest first. */
export function ttlsWith(usual: readonly string[], own: { ttl: string; ttlMs: number }): (typeof own)[] {
  const others = usual.map((ttl) => ({ ttl, ttlMs: parseDuration(ttl) ?? 0 }));
  return [own, ...others.filter(({ ttlMs }) => ttlMs !== own.ttlMs)].sort((a, b) => a.ttlMs - b.ttlMs);
}

export function basisOf({ models, ...history }: ReplayedHistory, { viewLasts }: PruningRules): ReplayBasis {
  const ineligible = models.filter(({ model }) => model.pruner !== 'local');
  const providers = ineligible.map(({ model: { provider, pruner } }) =>
    pruner === 'provider' ? t`${provider} (which clears results itself)` : provider,
  );
  return {
    ...history,
    models: models.map(({ calls, model: { name, window, windowSource, priceSource, cache } }) => {
      return { name, calls, window, windowSource, priceSource, cacheRetention: cache.retention };
    }),
    ineligible: { calls: sumOf(ineligible, ({ calls }) => calls), providers: [...new Set(providers)] },
    unpricedCalls: sumOf(models, ({ model, calls }) => (model.priceSource === 'guess' ? calls : 0)),
    viewLasts,
  };
}

/** Among the models that get pruned. A shorter TTL would prune prompts that are still cached. */
export const longestCacheLife = ({ models }: ReplayedHistory, retention?: Retention): number =>
  Math.max(
    0,
    ...models.flatMap(({ model }) =>
      model.pruner === 'local' ? cacheLifeOf(model, retentionUnder(model, retention)) : [],
    ),
  );

/** The first gate that never opened. */
export function whyNever({ ttl, tally, settings }: Trial, basis: ReplayBasis): string | undefined {
  const { calls, turns, ineligible, leftOut } = basis;
  if (tally.rounds > 0) return undefined;
  if (calls === 0) return leftOut.foreign > 0 ? t`another program builds the requests` : t`no model call is recorded`;
  if (ineligible.calls === calls) return t`pruning never runs for ${ineligible.providers.join(t` or `)}`;
  if (tally.expired === 0) return t`no gap in ${counted(turns, 'turn')} reached the ${ttl} TTL`;
  if (tally.overRatio === 0)
    return t`after a gap the context was always under ${percent(settings.policy.softTrimRatio)} of the window`;
  return t`no old tool result was long enough to trim, and none had to be cleared`;
}

export function resultOf({ ttl, tally }: Trial, retention?: Retention): ScenarioResult {
  const { expired, overRatio, rounds, guarded, bills } = tally;
  return { ttl, expired, overRatio, rounds, guarded, ...(bills.get(retention) ?? emptyBill()) };
}

/** The recorded calls again, with their real gaps: once without pruning, and once for each of a few TTLs. */
export async function replay(
  installation: Installation,
  sessions: readonly Session[],
  supposed: ReplaySupposition,
  job: Job = {},
): Promise<Replay> {
  const { profile } = installation;
  const own = policyOf(supposed.config, profile);
  const settings = roundSettingsOf({ config: supposed.config, profile });
  const off = trialOf(settings, null, 0);
  const tried = ttlsWith(TTLS_TRIED, own).map(({ ttl, ttlMs }) => trialOf(settings, ttl, ttlMs));
  const history = await simulate(installation, sessions, supposed, () => [off, ...tried], job);
  const basis = basisOf(history, profile.pruning);
  return {
    ...basis,
    ttl: own.ttl,
    without: resultOf(off),
    with: tried.map((trial) => ({
      ...resultOf(trial),
      outlastsCache: trial.ttlMs >= longestCacheLife(history),
      whyNever: whyNever(trial, basis),
    })),
  };
}
