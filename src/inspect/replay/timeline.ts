import type { Config } from '../../config/config.ts';
import { type Entry, entryTime } from '../../model/entry.ts';
import { isRecord, own } from '../../model/lenient.ts';
import { blocksOf, isInjected, type Message, promptTokens } from '../../model/message.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { HOUR, type Job, MINUTE } from '../../model/time.ts';
import { modelOf, type Prices } from '../../rules/model.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import type { StepName } from '../../rules/profiles/request.ts';
import { isModelReply } from '../../rules/pruning/markers.ts';
import { type Pruner, policyOf, prunerOf } from '../../rules/pruning/policy.ts';
import { type Measured, measure } from '../../rules/pruning/round.ts';
import { contentSize } from '../../rules/pruning/size.ts';
import { TOTAL_LIMITS, type TotalLimit } from '../../rules/request/size-guards.ts';
import { isBoundary, messageOf } from '../../rules/request/window.ts';
import { walkBranch } from '../../storage/branch.ts';

/** A model as the history names it. */
export interface CalledModel {
  name: string;
  provider: string;
  window: number;
  pruner: Pruner;
  /** How long the provider keeps a prompt that is not used again. */
  cacheLifeMs: number;
  totalLimit?: TotalLimit;
  /** Dollars per million tokens. */
  prices: Partial<Prices>;
}

/** A transcript entry with its text left behind. */
export interface Moment {
  /** What it adds to the context. */
  message?: Measured;
  /** The request that this reply answered. */
  call?: { time: number; route: CalledModel; endsTurn: boolean; promptTokens: number };
  /** A compaction or reset, and how many of the messages before it stay. */
  keeps?: number;
}

export interface Rules {
  config: Config;
  profile: Profile;
  /** Stands in for every model's. */
  window?: number;
}

function routeOf(
  { provider, model: id, api }: Message,
  session: Session,
  { config, profile, window }: Rules,
): CalledModel {
  const row = { ...session.row, ...(id && { providerOverride: provider, modelOverride: id }) };
  const configured = modelOf({ ...session, row }, config, profile);
  const model = { ...configured, window: window ?? configured.window };
  const name = `${model.provider}/${model.id}`;
  const known = config.settings.agents?.defaults?.models;
  const entry = own(isRecord(known) ? known : {}, name);
  const isLong = isRecord(entry) && isRecord(entry.params) && entry.params.cacheRetention === 'long';
  const limitOf = profile.steps.map((step) => own(TOTAL_LIMITS, step)).find(Boolean);
  return {
    name,
    provider: model.provider,
    window: model.window,
    totalLimit: limitOf?.({ model, settings: config.settings, session }),
    pruner: prunerOf({ ...model, api: api ?? model.api }, config, profile),
    cacheLifeMs: isLong ? HOUR : 5 * MINUTE,
    prices: { ...model.prices },
  };
}

/** What the config leaves open is worked out from what a call was charged. */
function learnPrices({ prices }: CalledModel, { usage }: Message): void {
  for (const kind of ['input', 'cacheRead', 'cacheWrite'] as const) {
    const [tokens, dollars] = [usage?.[kind], usage?.cost?.[kind]];
    if (tokens && dollars) prices[kind] ??= (dollars / tokens) * 1e6;
  }
}

/** The whole active branch, oldest first. Only sizes are kept, so it takes a small part of the transcript's room. */
export async function readTimeline(
  transcript: Transcript,
  session: Session,
  rules: Rules,
  job: Job,
): Promise<Moment[]> {
  const scale = rules.profile.pruning;
  const steps: readonly StepName[] = rules.profile.steps;
  const policy = policyOf(rules.config, rules.profile);
  const routes = new Map<string, CalledModel>();

  const measured = (message: Message | undefined): Measured | undefined => {
    if (!message || message.excludeFromContext || (steps.includes('injected') && isInjected(message))) return undefined;
    if (message.role === 'toolResult') return measure(message, policy, scale);
    const content = blocksOf(message.content).filter(
      ({ type }) => type !== 'thinking' || !steps.includes('old-thinking'),
    );
    return { role: message.role, size: contentSize({ ...message, content }, scale) };
  };
  const callOf = (entry: Entry): Moment['call'] => {
    const [{ message }, time] = [entry, entryTime(entry)];
    if (!message || time === undefined || !isModelReply(message)) return undefined;
    const key = `${message.provider}/${message.model}`;
    const route = routes.get(key) ?? routeOf(message, session, rules);
    routes.set(key, route);
    learnPrices(route, message);
    return { time, route, endsTurn: message.stopReason !== 'toolUse', promptTokens: promptTokens(message.usage) };
  };

  const moments: Moment[] = [];
  /** Boundaries whose first kept entry is still to come, and how many messages had been passed at each. */
  const open = new Map<string | undefined, { moment: Moment; passed: number }[]>();
  const total = transcript.size() ?? 0;
  let [passed, chars] = [0, 0];
  for await (const { entry, text, behindGap } of walkBranch(transcript, rules.profile, { signal: job.signal })) {
    chars += text.length;
    job.onProgress?.(Math.min(chars, total), total);
    if (!entry) continue;
    if (behindGap) moments.push({ keeps: 0 });
    const moment: Moment = { message: measured(messageOf(entry)), call: callOf(entry) };
    if (isBoundary(entry)) {
      moment.keeps = 0;
      const { firstKeptEntryId: id } = entry;
      if (id) open.set(id, [...(open.get(id) ?? []), { moment, passed }]);
    } else if (moment.message) passed++;
    for (const boundary of open.get(entry.id) ?? []) boundary.moment.keeps = passed - boundary.passed;
    if (moment.message || moment.keeps !== undefined) moments.push(moment);
  }
  return moments.reverse();
}
