import type { Entry } from '../../../model/entry.ts';
import {
  isFailedCall,
  isInjected,
  type Message,
  promptTokens,
  textOf,
  toolCallsOf,
  type Usage,
} from '../../../model/message.ts';
import { isRefusedRequest } from '../../../model/provider-error.ts';
import { HEARTBEAT_REPLY, isSilent } from '../../../rules/speaker.ts';
import { afterCacheUse, type CacheUse, COLD_CACHE, missedCalls } from './cache-use.ts';
import type { BranchSpot, FinishedTurn, HistoryFacts, IdleRun, ToolLoop } from './digest.ts';
import { ToolRepeats } from './tool-repeats.ts';

const IDLE_BURN = { turns: 24, tokens: 2_000_000 };
const KEPT_PERSON_TURNS = 3;
const TIMED_OUT = /timed? ?out/i;
const SCHEDULED_TEXT = /^\s*(?:\[(cron):|\[OpenClaw heartbeat poll\]|Read HEARTBEAT\.md)/;

/** A user message and everything after it, so far. */
interface OpenTurn {
  spot: BranchSpot;
  by: 'person' | 'heartbeat' | 'cron' | 'other';
  tokens: number;
  /** Only of a scheduled turn. */
  usage?: Usage;
  lastCall?: { provider?: string; model: string; hasFailed: boolean; isSilent: boolean; isFinal: boolean };
  usedMessageTool: boolean;
  wasRefused: boolean;
  repeats: ToolRepeats;
}

/** What a branch has been through since its last reset. It never changes, so a later branch can start from any. */
export interface BranchHistory extends Omit<HistoryFacts, 'cacheMisses'> {
  turn?: OpenTurn;
  idleRun?: IdleRun;
  cache: CacheUse;
}

export const NO_HISTORY: BranchHistory = {
  turn: undefined,
  personTurns: undefined,
  idleRun: undefined,
  idleBurn: undefined,
  toolLoop: undefined,
  failure: undefined,
  refusals: undefined,
  lastGoodModel: undefined,
  cache: COLD_CACHE,
};

function authorOf({ provenance, content }: Message): OpenTurn['by'] {
  if (provenance?.sourceTool === 'heartbeat' || provenance?.sourceTool === 'cron') return provenance.sourceTool;
  const scheduled = SCHEDULED_TEXT.exec(textOf(content));
  if (scheduled) return scheduled[1] ? 'cron' : 'heartbeat';
  return !provenance || provenance.kind === 'external_user' ? 'person' : 'other';
}

const added = (a: Usage = {}, b: Usage = {}): Usage => ({
  input: (a.input ?? 0) + (b.input ?? 0),
  output: (a.output ?? 0) + (b.output ?? 0),
  cacheRead: (a.cacheRead ?? 0) + (b.cacheRead ?? 0),
  cacheWrite: (a.cacheWrite ?? 0) + (b.cacheWrite ?? 0),
  cost: { total: (a.cost?.total ?? 0) + (b.cost?.total ?? 0) },
});

function idleRunAfter(run: IdleRun | undefined, { by, lastCall, spot, usage }: OpenTurn): IdleRun | undefined {
  if (by === 'person' || by === 'other' || !lastCall || !(lastCall.hasFailed || lastCall.isSilent)) return undefined;
  const { provider, model } = lastCall;
  return {
    first: run?.first ?? spot,
    count: (run?.count ?? 0) + 1,
    by,
    provider,
    model,
    usage: added(run?.usage, usage),
  };
}

function loopIn({ repeats: { loop }, tokens }: OpenTurn): ToolLoop | undefined {
  return loop && { ...loop, tokens };
}

function finished({ spot, lastCall, usedMessageTool }: OpenTurn): FinishedTurn {
  const answer = lastCall && !lastCall.hasFailed ? lastCall : undefined;
  const model = answer && `${answer.provider}/${answer.model}`;
  return { spot, model, isPlainAnswer: answer?.isFinal === true && !answer.isSilent && !usedMessageTool };
}

function withTurn(turns: readonly FinishedTurn[] = [], turn: FinishedTurn): FinishedTurn[] {
  const kept = turns.slice(1 - KEPT_PERSON_TURNS);
  kept.push(turn);
  return kept;
}

// Here and in `afterCall`, the fields are written out in one order: spreading them slows a whole scan by a tenth.
function closed(history: BranchHistory, next?: OpenTurn): BranchHistory {
  const { turn, personTurns, failure, refusals, lastGoodModel, cache } = history;
  if (!turn) return { ...history, turn: next };
  const idleRun = idleRunAfter(history.idleRun, turn);
  const isBurn = idleRun && idleRun.count >= IDLE_BURN.turns && promptTokens(idleRun.usage) >= IDLE_BURN.tokens;
  const isPerson = turn.by === 'person';
  return {
    turn: next,
    personTurns: isPerson ? withTurn(personTurns, finished(turn)) : personTurns,
    idleRun,
    idleBurn: isPerson ? undefined : isBurn ? idleRun : history.idleBurn,
    toolLoop: loopIn(turn) ?? history.toolLoop,
    failure,
    refusals,
    lastGoodModel,
    cache,
  };
}

const openedBy = (by: OpenTurn['by'], spot: BranchSpot): OpenTurn => ({
  spot,
  by,
  tokens: 0,
  usage: undefined,
  lastCall: undefined,
  usedMessageTool: false,
  wasRefused: false,
  repeats: new ToolRepeats(),
});

function turnAfterCall(turn: OpenTurn, message: Message, spot: BranchSpot): OpenTurn {
  const { provider, model = '', usage, errorMessage } = message;
  const [calls, text, hasFailed] = [toolCallsOf(message), textOf(message.content), isFailedCall(message)];
  const isFinal = calls.length === 0;
  // The heartbeat's prompt can be configured, but its answer cannot.
  const by = turn.by === 'person' && text === HEARTBEAT_REPLY ? 'heartbeat' : turn.by;
  turn.repeats.addCalls(calls, spot);
  return {
    spot: turn.spot,
    by,
    tokens: turn.tokens + promptTokens(usage) + (usage?.output ?? 0),
    usage: by === 'person' ? undefined : added(turn.usage, usage),
    lastCall: { provider, model, hasFailed, isSilent: isSilent(text), isFinal },
    usedMessageTool:
      turn.usedMessageTool ||
      calls.some(({ name, arguments: given }) => name === 'message' && Object(given).action === 'send'),
    wasRefused: hasFailed && (turn.wasRefused || isRefusedRequest(errorMessage)),
    repeats: turn.repeats,
  };
}

function afterCall(history: BranchHistory, message: Message, spot: BranchSpot): BranchHistory {
  const before = history.turn ?? openedBy('other', spot);
  const turn = turnAfterCall(before, message, spot);
  const { stopReason, errorMessage: error } = message;
  const model = `${message.provider}/${message.model}`;
  if (!isFailedCall(message)) {
    const cache = afterCacheUse(history.cache, message, spot);
    const { personTurns, idleRun, idleBurn, toolLoop } = history;
    return {
      turn,
      personTurns,
      idleRun,
      idleBurn,
      toolLoop,
      failure: undefined,
      refusals: undefined,
      lastGoodModel: model,
      cache,
    };
  }
  const isFailure = stopReason === 'error' || TIMED_OUT.test(error ?? '');
  const { first = before.spot, count = 0 } = history.refusals ?? {};
  return {
    ...history,
    turn,
    failure: isFailure ? { ...spot, error } : undefined,
    refusals: isRefusedRequest(error)
      ? { first, count: count + (before.wasRefused && count > 0 ? 0 : 1), error, model }
      : history.refusals,
  };
}

export function historyAfter(history: BranchHistory, { type, message }: Entry, spot: BranchSpot): BranchHistory {
  if (type === 'reset') return NO_HISTORY;
  if (type === 'compaction') return { ...history, refusals: undefined, cache: { ...history.cache, lastCalls: [] } };
  if (message?.role === 'user') return closed(history, openedBy(authorOf(message), spot));
  if (message?.role === 'assistant' && !isInjected(message)) return afterCall(history, message, spot);
  if (message?.role === 'toolResult') history.turn?.repeats.addResult(message);
  return history;
}

export function historyFacts(history: BranchHistory): HistoryFacts {
  const { personTurns, idleBurn, toolLoop, failure, refusals, lastGoodModel, cache } = closed(history);
  return { personTurns, idleBurn, toolLoop, failure, refusals, lastGoodModel, cacheMisses: missedCalls(cache) };
}
