import { applyOverlays, type Overlay } from '../../config/overlay.ts';
import { toNode, toValue } from '../../config/tree.ts';
import { t } from '../../model/language.ts';
import type { Session } from '../../model/session.ts';
import type { Job } from '../../model/time.ts';
import type { Retention } from '../../rules/models/cache.ts';
import type { Installation } from '../../storage/installation.ts';
import { overlaysOf } from '../context/what-if.ts';
import { Candidates } from './candidates.ts';
import { basisOf, type ReplayBasis, resultOf } from './replay.ts';
import { retentionUnder, type ToolLoss } from './scenario.ts';
import { type ReplayedHistory, type ReplaySupposition, simulate } from './simulation.ts';
import { type Decided, decide, savingOf } from './verdict.ts';

export interface Recommendation extends Omit<Decided, 'choice'> {
  /** A share of what the prompts cost without pruning, under the configured cache retention. */
  saving?: number;
  /** The same for the policy that is configured now. */
  configuredSaving?: number;
  /** Dollars for the replayed prompts without pruning, and as recommended. */
  cost?: { without: number; with: number };
  ttl?: string;
  /** Given when it should change. */
  cacheRetention?: Retention;
  rounds: number;
  /** What the model would not have been sent, the largest loss first. */
  losses: ToolLoss[];
  /** To merge into the config. */
  config?: unknown;
  /** The part of `config` that is not configured yet. */
  changes: Overlay[];
}

export interface Advice extends ReplayBasis {
  recommendation: Recommendation;
  /** How many policies were compared. */
  tried: number;
}

function retentionOverlays({ models }: ReplayedHistory, retention: Retention | undefined): Overlay[] {
  const paths = models.flatMap(({ model }) =>
    retentionUnder(model, retention) === model.cache.retention ? [] : [model.cache.changeAt ?? []],
  );
  return [...new Map(paths.map((path) => [path.join(), { path, value: retention }])).values()];
}

function caveatsOf(changes: Overlay[], { config, profile }: Installation, isForAll: boolean): string[] {
  const listsModels = changes.some(({ path }) => path[2] === 'models') && !config.written('agents.defaults.models');
  return [
    changes.length > 0 &&
      profile.pruning.needsRestart &&
      t`This release takes new pruning settings only after a restart.`,
    changes.length > 0 && !isForAll && t`This rests on one session, but the config holds for all of them.`,
    listsModels && t`Once agents.defaults.models is written, /model offers only the models in it: add your others.`,
  ].filter((note) => typeof note === 'string');
}

/** Searches the settings that the release accepts in one pass over the history, and says which to use. */
export async function recommend(
  installation: Installation,
  sessions: readonly Session[],
  supposed: ReplaySupposition,
  job: Job = {},
): Promise<Advice> {
  const rules = { config: supposed.config, profile: installation.profile };
  const candidates = new Candidates(rules);
  const history = await simulate(installation, sessions, supposed, (segment) => candidates.for(segment), job);
  const basis = basisOf(history, rules.profile.pruning);
  const { choice, ...verdict } = decide(candidates, history, basis);
  const advice = { ...basis, tried: candidates.all.length };
  if (!choice) return { ...advice, recommendation: { ...verdict, rounds: 0, losses: [], changes: [] } };

  const { candidate, retention, saving } = choice;
  const { configured, off } = candidates;
  // Pruning that never fires does no harm, and may fire one day.
  const switchesOff = verdict.pruning === 'off' && configured.tally.rounds > 0;
  const tuning = candidate.ttl ? { mode: 'cache-ttl', ttl: candidate.ttl, ...candidate.tuning } : { mode: 'off' };
  const overlays = [
    ...(candidate.ttl || switchesOff ? overlaysOf(rules, tuning) : []),
    ...retentionOverlays(history, retention),
  ];
  const isNew = ({ path, value }: Overlay): boolean =>
    JSON.stringify(installation.config.written(path.join('.'))) !== JSON.stringify(value);
  const [without, advised] = [resultOf(off).cost, resultOf(candidate, retention).cost];
  const recommendation = {
    ...verdict,
    saving: candidate.ttl || retention ? saving : undefined,
    configuredSaving: savingOf(candidates, configured),
    cost: without === null || advised === null ? undefined : { without, with: advised },
    ttl: candidate.ttl ?? undefined,
    cacheRetention: retention,
    rounds: candidate.tally.rounds,
    losses: [...candidate.tally.losses.values()].sort((a, b) => b.chars - a.chars),
    config: overlays.length > 0 ? toValue(applyOverlays(toNode({}, { file: '' }), overlays)) : undefined,
    changes: overlays.filter(isNew),
  };
  return {
    ...advice,
    notes: [...advice.notes, ...caveatsOf(recommendation.changes, installation, sessions === installation.sessions)],
    recommendation,
  };
}
