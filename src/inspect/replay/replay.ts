import { asFailure } from '../../model/errors.ts';
import { counted, percent, sumOf } from '../../model/numbers.ts';
import type { Session } from '../../model/session.ts';
import { breathe, type Job, parseDuration } from '../../model/time.ts';
import type { PruningRules } from '../../rules/profiles/pruning.ts';
import { type Policy, policyOf } from '../../rules/pruning/policy.ts';
import type { Measured } from '../../rules/pruning/round.ts';
import { CHARS_PER_TOKEN, tokensIn } from '../../rules/pruning/size.ts';
import { type Installation, requireFiles, transcriptOf } from '../../storage/installation.ts';
import { ignoredSettings } from '../context/what-if.ts';
import { whyEmpty } from '../why-empty.ts';
import { cachePrices, Scenario, type ScenarioResult, type StoredMessages } from './scenario.ts';
import { type Moment, type Rules, readTimeline } from './timeline.ts';

const TTLS_TRIED = ['1m', '5m', '15m', '1h'];

export interface Replay {
  sessions: number;
  turns: number;
  calls: number;
  /** Calls that no round here would touch, by the provider they went to. */
  ineligible: { calls: number; providers: string[] };
  /** Calls that `cost` leaves out. */
  unpricedCalls: number;
  viewLasts: PruningRules['viewLasts'];
  /** The policy's own. */
  ttl: string;
  without: ScenarioResult;
  /** Shortest TTL first. */
  with: (ScenarioResult & { whyNever?: string })[];
  /** Stores and transcripts that could not be read. */
  skipped: string[];
  notes: string[];
}

const emptyOutcome = (ttl: string | null): ScenarioResult => ({
  ttl,
  expired: 0,
  overRatio: 0,
  rounds: 0,
  guarded: 0,
  cacheWrite: 0,
  cacheRead: 0,
  cost: null,
});

function policiesToTry(policy: Policy): Policy[] {
  const others = TTLS_TRIED.map((ttl) => ({ ...policy, ttl, ttlMs: parseDuration(ttl) ?? 0 }));
  const all = [policy, ...others.filter(({ ttlMs }) => ttlMs !== policy.ttlMs)];
  return all.map((one) => ({ ...one, enabled: true })).sort((a, b) => a.ttlMs - b.ttlMs);
}

const talkIn = ({ role, size }: Measured): number => (role === 'toolResult' ? 0 : size);

function newestWithin(messages: Measured[], room: number): Measured[] {
  let left = room;
  const firstLeftOut = messages.findLastIndex(({ size }) => {
    left -= size;
    return left < 0;
  });
  return messages.slice(firstLeftOut + 1);
}

async function play(timeline: Moment[], scenarios: Scenario[], report: Replay, signal?: AbortSignal): Promise<void> {
  const context: StoredMessages = { messages: [], size: 0, talk: 0, overhead: 0 };
  const everSaid: Measured[] = [];
  const restartWith = (messages: Measured[]): void => {
    Object.assign(context, { messages, size: sumOf(messages, ({ size }) => size), talk: sumOf(messages, talkIn) });
    for (const scenario of scenarios) scenario.restart(context);
  };
  let isFirstCall = true;
  for (const { message, call, keeps } of timeline) {
    if (keeps !== undefined) {
      restartWith([...(message ? [message] : []), ...everSaid.slice(everSaid.length - keeps)]);
      continue;
    }
    if (call) {
      // No history outgrows the window by more than a guard hides. That also keeps the cost of a round bounded.
      const room = call.route.window * CHARS_PER_TOKEN * (call.route.totalLimit ? 2 : 1);
      if (context.size > room) restartWith(newestWithin(context.messages, room / 2));
      if (isFirstCall) context.overhead = Math.max(0, call.promptTokens - tokensIn(context.size));
      isFirstCall = false;
      for (const scenario of scenarios) scenario.answer(call, context);
      count(call, report);
      if (report.calls % 64 === 0) await breathe(signal);
    }
    if (!message) continue;
    everSaid.push(message);
    context.messages.push(message);
    context.size += message.size;
    context.talk += talkIn(message);
  }
}

function count({ route, endsTurn }: NonNullable<Moment['call']>, report: Replay): void {
  report.calls++;
  if (endsTurn) report.turns++;
  if (!cachePrices(route)) report.unpricedCalls++;
  if (route.pruner === 'local') return;
  report.ineligible.calls++;
  const provider = route.pruner === 'provider' ? `${route.provider} (which clears results itself)` : route.provider;
  if (!report.ineligible.providers.includes(provider)) report.ineligible.providers.push(provider);
}

/** The first gate that never opened. */
function whyNever(outcome: ScenarioResult, { calls, turns, ineligible }: Replay, policy: Policy): string | undefined {
  if (outcome.rounds > 0) return undefined;
  if (calls === 0) return 'no model call is recorded';
  if (ineligible.calls === calls) return `no round runs for ${ineligible.providers.join(' or ')}`;
  if (outcome.expired === 0) return `no gap in ${counted(turns, 'turn')} reached the ${outcome.ttl} TTL`;
  if (outcome.overRatio === 0)
    return `after a gap the context was always under ${percent(policy.softTrimRatio)} of the window`;
  return 'no result in reach was long enough to trim, and none had to be cleared';
}

/** The recorded calls again, with their real gaps: once without pruning, and once for each of a few TTLs. */
export async function replay(
  installation: Installation,
  sessions: readonly Session[],
  supposed: Omit<Rules, 'profile'>,
  job: Job = {},
): Promise<Replay> {
  requireFiles(installation);
  const { profile } = installation;
  const rules = profile.pruning;
  const policy = policyOf(supposed.config, profile);
  const tried = policiesToTry(policy).map((one) => ({ policy: one, outcome: emptyOutcome(one.ttl) }));
  const off = { policy: { ...policy, enabled: false }, outcome: emptyOutcome(null) };
  const report: Replay = {
    sessions: 0,
    turns: 0,
    calls: 0,
    ineligible: { calls: 0, providers: [] },
    unpricedCalls: 0,
    viewLasts: rules.viewLasts,
    ttl: policy.ttl,
    without: off.outcome,
    with: [],
    skipped: sessions === installation.sessions ? installation.problems.map(({ message }) => message) : [],
    notes: [whyEmpty(installation) ?? [], ignoredSettings(supposed.config)].flat(),
  };
  // A cron run is listed under two keys.
  const distinct = [...new Map(sessions.map((one) => [`${one.store} ${one.row.sessionId}`, one])).values()];
  for (const session of distinct) {
    const transcript = transcriptOf(installation, session);
    const onProgress = (done: number, total: number): void =>
      job.onProgress?.(report.sessions + done / (total || 1), distinct.length);
    const timeline = await readTimeline(transcript, session, { ...supposed, profile }, { ...job, onProgress }).catch(
      (error) => {
        job.signal?.throwIfAborted();
        report.skipped.push(asFailure(error, transcript.file).message);
        return [];
      },
    );
    const scenarios = [off, ...tried].map((one) => new Scenario(one.policy, rules, one.outcome));
    await play(timeline, scenarios, report, job.signal);
    report.sessions++;
  }
  return { ...report, with: tried.map(({ outcome }) => ({ ...outcome, whyNever: whyNever(outcome, report, policy) })) };
}
