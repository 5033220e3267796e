import type { Config } from '../../config/config.ts';
import { groupedBy } from '../../model/collections.ts';
import { type Entry, entryTime } from '../../model/entry.ts';
import { type Message, promptTokens, type Usage } from '../../model/message.ts';
import { sumOf } from '../../model/numbers.ts';
import type { Session } from '../../model/session.ts';
import { asCalled, type Model, modelOf } from '../../rules/model.ts';
import { cachesLikeAnthropic } from '../../rules/models/cache.ts';
import type { ModelUser } from '../../rules/models/choice.ts';
import { foreignRuntimeOf } from '../../rules/models/runtime.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { markerIn, StoredViews } from '../../rules/pruning/markers.ts';
import { type Pruner, prunerOf } from '../../rules/pruning/policy.ts';
import { isFinalReply, isModelReply } from '../../rules/turns/calls.ts';
import { startsTurn } from '../../rules/turns/turn.ts';
import { pricesOf, type SourcedPrices } from './prices.ts';
import type { Segment } from './segments.ts';

/** What a session is replayed under. */
export interface ReplaySetting {
  session: Session & ModelUser;
  config: Config;
  profile: Profile;
  /** Stands in for every model's. */
  window?: number;
}

/** A model as the history names it. */
export interface CalledModel extends Model, SourcedPrices {
  name: string;
  prices: SourcedPrices['prices'];
  pruner: Pruner;
  /** Its provider caches only if it chooses to, and never did. */
  isUncached: boolean;
  /** The program that built the requests in OpenClaw's place. */
  foreign?: string;
}

export interface RecordedCall {
  /** The reply's place in the branch. */
  index: number;
  time: number;
  endedAt: number;
  model: CalledModel;
  /** How many user messages came before it. */
  turn: number;
  endsTurn: boolean;
  /** Undefined when the provider reported none. */
  usage?: Usage;
  /** The turn before it left a cache marker, as it does while pruning is on. */
  wasPruningOn: boolean;
  /** A new pruned view was stored just before it. */
  hadRound: boolean;
}

interface RecordedCalls {
  /** The segment as if pruning had never run: without its markers. */
  branch: Entry[];
  calls: RecordedCall[];
  /** The last call before the segment, if its boundary kept that. */
  previous?: RecordedCall;
}

const nameOf = ({ provider, model }: Message): string => `${provider}/${model}`;

function calledModel(replies: Message[], { session, config, profile, window }: ReplaySetting): CalledModel {
  const user = asCalled(session, replies[0]);
  const model = modelOf(user, config, profile);
  const usages = replies.map(({ usage }) => usage);
  return {
    ...model,
    ...pricesOf(model, usages),
    name: `${model.provider}/${model.id}`,
    ...(window && { window, windowSource: 'config' }),
    isUncached: !cachesLikeAnthropic(model) && usages.length > 1 && !usages.some((usage) => usage?.cacheRead),
    pruner: prunerOf(model, config, profile),
    foreign: foreignRuntimeOf(user, model, config.settings),
  };
}

export function callsIn({ entries, start, repeated }: Segment, setting: ReplaySetting): RecordedCalls {
  const replies = entries.flatMap(({ message }) => (message && isModelReply(message) ? message : []));
  const models = new Map([...groupedBy(replies, nameOf)].map(([name, same]) => [name, calledModel(same, setting)]));
  const recorded: RecordedCalls = { branch: [], calls: [] };
  let [wasPruningOn, hadRound, viewSize, turn] = [false, false, 0, 0];
  const views = new StoredViews(true);
  for (const [at, entry] of entries.entries()) {
    const marker = markerIn(entry);
    if (marker) {
      const marks = views.add(entry) ? views.view.prunedToolResults : undefined;
      const size = marks && sumOf(marks, ({ mode }) => (mode === 'hard' ? 2 : 1));
      wasPruningOn ||= marker.timestamp !== undefined;
      hadRound ||= size !== undefined && size !== viewSize;
      viewSize = size ?? viewSize;
      continue;
    }
    const index = recorded.branch.push(entry) - 1;
    const { message } = entry;
    if (startsTurn(entry)) turn++;
    const model = message && isModelReply(message) && models.get(nameOf(message));
    const time = model ? entryTime(entry) : undefined;
    if (!model || time === undefined) continue;
    const endedAt = Math.max(time, new Date(entry.timestamp ?? time).getTime() || time);
    const usage = promptTokens(message.usage) > 0 ? message.usage : undefined;
    const endsTurn = isFinalReply(message);
    const call = { index, time, endedAt, model, turn, endsTurn, usage, wasPruningOn, hadRound };
    if (at >= start && !repeated?.has(entry)) recorded.calls.push(call);
    else if (recorded.calls.length === 0) recorded.previous = call;
    hadRound = false;
    if (endsTurn) wasPruningOn = false;
  }
  return recorded;
}
