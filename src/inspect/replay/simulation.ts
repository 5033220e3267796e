import { type Config, interpret } from '../../config/config.ts';
import { readDocument } from '../../config/document.ts';
import { asFailure } from '../../model/errors.ts';
import { promptTokens } from '../../model/message.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { breathe, type Job } from '../../model/time.ts';
import type { ServedModel } from '../../rules/models/choice.ts';
import { policyOf } from '../../rules/pruning/policy.ts';
import { Copies } from '../../rules/turns/copies.ts';
import { type Installation, requireFiles, transcriptOf } from '../../storage/installation.ts';
import type { Tuning } from '../context/knobs.ts';
import { tokensPerChar } from '../context/last-call.ts';
import { clearingTrigger } from '../context/provider-clearing.ts';
import { ignoredSettings, supposing } from '../context/what-if.ts';
import { whyEmpty } from '../sessions/why-empty.ts';
import { everyTranscript } from '../transcripts/sifting.ts';
import { tokensOn } from './cache.ts';
import { type CalledModel, callsIn, type RecordedCall, type ReplaySetting } from './calls.ts';
import { CheckedRun, type ReplayCheck } from './check.ts';
import { Prompts } from './prompts.ts';
import { Measures, type RoundSettings, Rounds } from './rounds.ts';
import { PruningRun, Scenario, type Trial, trialOf } from './scenario.ts';
import { readSegments, type Segment } from './segments.ts';

/** How a replay departs from the installation as it is. */
export interface ReplaySupposition {
  config: Config;
  /** Stands in for every model's. */
  window?: number;
  served?: readonly ServedModel[];
}

/** What was replayed, and how far the replay can be believed. */
export interface ReplayedHistory {
  sessions: number;
  turns: number;
  calls: number;
  /** `clearable` counts the calls that were large enough for the provider's own clearing. */
  models: { model: CalledModel; calls: number; clearable: number }[];
  /** Calls that another program made, and calls that an unpruned context would not have fitted. */
  leftOut: { foreign: number; overflowing: number };
  check: ReplayCheck;
  /** Stores and transcripts that could not be read. */
  skipped: string[];
  notes: string[];
}

/** A call that really was this much smaller was not sent the unpruned context. */
const SIZE_TOLERANCE = 1.25;

/** Pruning on under a config, with these changes. */
export function roundSettingsOf(rules: Pick<Installation, 'config' | 'profile'>, tuning: Tuning = {}): RoundSettings {
  const config = supposing(rules, { ...tuning, mode: 'cache-ttl' });
  return { policy: policyOf(config, rules.profile), config };
}

function count({ model, endsTurn }: RecordedCall, tokens: number, history: ReplayedHistory): void {
  history.calls++;
  if (endsTurn) history.turns++;
  const isSame = ({ model: known }: { model: CalledModel }): boolean =>
    known.name === model.name &&
    known.priceSource === model.priceSource &&
    known.window === model.window &&
    known.cache.retention === model.cache.retention &&
    !known.cache.changeAt === !model.cache.changeAt;
  const tally = history.models.find(isSame);
  const clearable = model.pruner === 'provider' && tokens >= clearingTrigger(model.window) ? 1 : 0;
  if (tally) Object.assign(tally, { calls: tally.calls + 1, clearable: tally.clearable + clearable });
  else history.models.push({ model, calls: 1, clearable });
}

async function play(
  segment: Segment,
  setting: ReplaySetting,
  [inForce, ...trials]: [Trial, ...Trial[]],
  history: ReplayedHistory,
  signal?: AbortSignal,
): Promise<void> {
  const rules = setting.profile.pruning;
  const recorded = callsIn(segment, setting);
  const { branch, previous } = recorded;
  const calls = recorded.calls.filter(({ model }) => !model.foreign);
  const [prompts, measures] = [new Prompts(branch, setting), new Measures(rules)];
  const shared = new Map<RoundSettings, Rounds>();
  const runOf = (trial: Trial): PruningRun => {
    const rounds = shared.get(trial.settings) ?? new Rounds(trial.settings, rules, prompts, measures);
    shared.set(trial.settings, rounds);
    return new PruningRun(trial, rounds, rules, previous);
  };
  const scale = { perChar: tokensPerChar(branch, rules), overhead: 0 };
  const checked = new CheckedRun(runOf(inForce), rules, scale, previous);
  const scenarios = trials.map((trial) => new Scenario(trial, runOf(trial), scale, previous));
  let played = 0;
  for (const prompt of prompts.unpruned(calls)) {
    const { call, request, length } = prompt;
    // Without pruning the session would have been compacted by now, so there is nothing to compare with.
    const room = Math.max(call.model.window, promptTokens(call.usage) * SIZE_TOLERANCE);
    const tokens = tokensOn(scale, request.ends[length]);
    if (tokens > room) break;
    checked.answer(prompt);
    for (const scenario of scenarios) scenario.answer(prompt);
    count(call, tokens, history);
    played++;
    await breathe(signal);
  }
  checked.addTo(history.check);
  for (const scenario of scenarios) scenario.finish();
  history.leftOut.foreign += recorded.calls.length - calls.length;
  history.leftOut.overflowing += calls.length - played + segment.unreadCalls;
}

/** Each session's transcript, and those that its resets archived: with a daily reset, they are most of its history. */
async function transcriptsOf(
  installation: Installation,
  sessions: readonly Session[],
  skipped: string[],
): Promise<{ session: Session; transcript: Transcript }[]> {
  // A cron run is listed under two keys.
  const distinct = [...new Map(sessions.map((one) => [`${one.store} ${one.row.sessionId}`, one])).values()];
  const byKey = new Map(distinct.map((session) => [session.key, session]));
  const sources = installation.sources.filter(({ location }) => distinct.some(({ store }) => store === location));
  const onSkipped = (message: string): void => void skipped.push(message);
  const stored = await everyTranscript({ ...installation, sources }, { onSkipped });
  const archived = stored.flatMap((transcript) => {
    const session = transcript.status === 'reset' && byKey.get(transcript.sessionKey ?? '');
    return session && session.row.sessionId !== transcript.sessionId ? { session, transcript } : [];
  });
  return [...distinct.map((session) => ({ session, transcript: transcriptOf(installation, session) })), ...archived];
}

async function playAll(
  installation: Installation,
  sessions: readonly Session[],
  { config, window, served }: ReplaySupposition,
  trialsFor: (segment: Segment) => Trial[],
  job: Job,
): Promise<ReplayedHistory> {
  const { profile } = installation;
  const history: ReplayedHistory = {
    ...{ sessions: 0, turns: 0, calls: 0, models: [], leftOut: { foreign: 0, overflowing: 0 } },
    check: { predicted: 0, recorded: 0, error: null, doubt: 0, calls: 0 },
    skipped: sessions === installation.sessions ? installation.problems.map(({ message }) => message) : [],
    notes: [whyEmpty(installation) ?? [], ignoredSettings(config)].flat(),
  };
  const { ttl, ttlMs } = policyOf(installation.config, profile);
  const inForce = trialOf(roundSettingsOf(installation), ttl, ttlMs);
  const unpruned = supposing({ config, profile }, { mode: 'off' });
  const transcripts = await transcriptsOf(installation, sessions, history.skipped);
  const copies = new Copies();
  for (const [index, { session, transcript }] of transcripts.entries()) {
    const setting = { session: { ...session, served }, config: unpruned, profile, window };
    const onProgress = (done: number, total: number): void =>
      job.onProgress?.(index + done / (total || 1), transcripts.length);
    try {
      for await (const segment of readSegments(transcript, profile, copies, { ...job, onProgress })) {
        await play(segment, setting, [inForce, ...trialsFor(segment)], history, job.signal);
      }
    } catch (error) {
      job.signal?.throwIfAborted();
      history.skipped.push(asFailure(error, transcript.file).message);
    }
  }
  history.sessions = new Set(transcripts.map(({ session }) => session)).size;
  return history;
}

/** Plays the recorded calls once, with their real gaps, and adds to the tally of every trial on the way. */
export async function simulate(
  installation: Installation,
  sessions: readonly Session[],
  supposed: ReplaySupposition,
  trialsFor: (segment: Segment) => Trial[],
  job: Job,
): Promise<ReplayedHistory> {
  requireFiles(installation);
  const history = await playAll(installation, sessions, supposed, trialsFor, job);
  const { options, paths, profile } = installation;
  if (supposed.window === undefined && !options.overlays?.length) return history;
  // What is only supposed was never in force, so the check takes a pass of its own under the saved config.
  const config = interpret(readDocument(paths, options.env), { profile: profile.name });
  const saved = { config, served: supposed.served };
  const { check } = await playAll({ ...installation, config }, sessions, saved, () => [], { signal: job.signal });
  return { ...history, check };
}
