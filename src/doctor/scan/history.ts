import type { Entry } from '../../model/entry.ts';
import { promptTokens, toolCallsOf } from '../../model/message.ts';
import { isRefusedRequest } from '../../model/provider-error.ts';
import type { Transcript } from '../../model/source.ts';
import { saysTooLittle } from '../../rules/compaction.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { addedUsage, isFailedCall, isModelReply, totalTokensOf } from '../../rules/turns/calls.ts';
import { type Spot, type StoredCall, spotOfEntry, type Turn, turnAfter } from '../../rules/turns/turn.ts';
import { walkBranch } from '../../storage/branch.ts';
import { afterCacheUse, type CacheUse, COLD_CACHE, missedCalls } from './cache-use.ts';
import type { HistoryFacts, IdleRun } from './digest.ts';
import { ToolRepeats } from './tool-repeats.ts';

const IDLE_BURN = { turns: 24, tokens: 2_000_000 };
const KEPT_PERSON_TURNS = 3;

/** What a branch has been through since its last reset. It never changes, so a later branch can start from any. */
export interface BranchHistory extends Omit<HistoryFacts, 'cacheMisses'> {
  turn?: Turn;
  repeats?: ToolRepeats;
  idleRun?: IdleRun;
  cache: CacheUse;
}

export const NO_HISTORY: BranchHistory = { cache: COLD_CACHE };

/** What the system does between two heartbeats, such as a memory flush, neither counts nor ends the run. */
function idleRunAfter(
  run: IdleRun | undefined,
  { startedBy: by, ending, lastCall, spot, usage }: Turn,
): IdleRun | undefined {
  const isIdle = lastCall !== undefined && ending !== 'answered' && ending !== 'open';
  if (by === 'system' && ending !== 'answered') return run;
  if (!isIdle || (by !== 'heartbeat' && by !== 'cron')) return undefined;
  const { provider, model = '' } = lastCall.message;
  return {
    first: run?.first ?? spot,
    count: (run?.count ?? 0) + 1,
    by,
    provider,
    model,
    usage: addedUsage(run?.usage, usage),
  };
}

function gistOf({ spot, ending, hasSent, lastCall }: Turn): NonNullable<HistoryFacts['personTurns']>[number] {
  const reply = isModelReply(lastCall?.message) ? lastCall?.message : undefined;
  return { spot, ending, hasSent, model: reply && `${reply.provider}/${reply.model}` };
}

// Here and in `afterCall`, the fields are written out in one order: spreading them slows a whole scan by a tenth.
function closed(history: BranchHistory, next?: Turn): BranchHistory {
  const { turn, personTurns = [], repeats, failure, refusals, lastGoodModel, cache, thinSummary } = history;
  const idleRun = turn && idleRunAfter(history.idleRun, turn);
  const isBurn = idleRun && idleRun.count >= IDLE_BURN.turns && promptTokens(idleRun.usage) >= IDLE_BURN.tokens;
  const isPerson = turn?.startedBy === 'person';
  return {
    turn: next,
    repeats: new ToolRepeats(),
    personTurns: isPerson ? personTurns.slice(1 - KEPT_PERSON_TURNS).concat(gistOf(turn)) : personTurns,
    idleRun,
    idleBurn: isPerson ? undefined : isBurn ? idleRun : history.idleBurn,
    toolLoop: repeats?.loop ? { ...repeats.loop, tokens: totalTokensOf(turn?.usage) } : history.toolLoop,
    failure,
    refusals,
    lastGoodModel,
    cache,
    thinSummary: next && thinSummary ? { ...thinSummary, isLast: false } : thinSummary,
  };
}

function afterCall(history: BranchHistory, turn: Turn, { message, spot }: StoredCall): BranchHistory {
  const { repeats, personTurns, idleRun, idleBurn, toolLoop, refusals } = history;
  const model = `${message.provider}/${message.model}`;
  repeats?.addCalls(toolCallsOf(message), spot);
  if (!isFailedCall(message)) {
    const cache = afterCacheUse(history.cache, message, spot);
    return {
      turn,
      repeats,
      personTurns,
      idleRun,
      idleBurn,
      toolLoop,
      failure: undefined,
      refusals: undefined,
      lastGoodModel: model,
      cache,
      thinSummary: history.thinSummary && { ...history.thinSummary, isLast: false },
    };
  }
  const error = message.errorMessage;
  const count = (refusals?.count ?? 0) + (refusals?.last === turn.spot ? 0 : 1);
  return {
    ...history,
    turn,
    failure: turn.ending === 'failed' ? turn.lastFailure : undefined,
    refusals: isRefusedRequest(error)
      ? { first: refusals?.first ?? turn.spot, last: turn.spot, count, error, model }
      : refusals,
  };
}

export function historyAfter(history: BranchHistory, entry: Entry, spot: Spot, profile: Profile): BranchHistory {
  const { type, message } = entry;
  if (type === 'reset') return NO_HISTORY;
  if (type === 'compaction') {
    const { summary = '', tokensBefore } = entry;
    const thinSummary = saysTooLittle(entry) ? { ...spot, summary, tokensBefore, isLast: true } : undefined;
    return { ...history, refusals: undefined, cache: { ...history.cache, lastCalls: [] }, thinSummary };
  }
  if (message?.role === 'toolResult') history.repeats?.addResult(message);
  const turn = turnAfter(history.turn, entry, spot, profile);
  if (!turn || turn === history.turn) return history;
  const begun = turn.spot === history.turn?.spot ? history : closed(history, turn);
  if (turn.lastCall?.spot === spot) return afterCall(begun, turn, turn.lastCall);
  return begun === history ? { ...history, turn, failure: turn.lastFailure ?? history.failure } : begun;
}

export function historyFacts(history: BranchHistory): HistoryFacts {
  const { personTurns, idleBurn, toolLoop, failure, refusals, lastGoodModel, cache, thinSummary } = closed(history);
  return {
    personTurns,
    idleBurn,
    toolLoop,
    failure,
    refusals,
    lastGoodModel,
    cacheMisses: missedCalls(cache),
    thinSummary,
  };
}

const MOST_CHARS = 16_000_000;

/** Reads the active branch from its end, for a transcript that was rewound further than a scan remembers. */
export async function readBranchHistory(
  transcript: Transcript,
  profile: Profile,
  signal?: AbortSignal,
): Promise<BranchHistory> {
  const newestFirst: Entry[] = [];
  let chars = 0;
  for await (const { entry, text, behindGap } of walkBranch(transcript, profile, { signal })) {
    chars += text.length;
    if (behindGap || entry?.type === 'reset' || chars > MOST_CHARS) break;
    if (entry) newestFirst.push(entry);
  }
  return newestFirst.reduceRight(
    (history, entry) => historyAfter(history, entry, spotOfEntry(entry), profile),
    NO_HISTORY,
  );
}
