import { type Entry, entryTime } from '../../model/entry.ts';
import { type Block, type Message, textOf, toolCallsOf, type Usage } from '../../model/message.ts';
import type { Profile } from '../profiles/profile.ts';
import { addedUsage, isCall, isFailedCall, isFinalReply, isSilent } from './calls.ts';
import { isSameCall } from './copies.ts';
import { isHuman, isRuntimeContext, type Utterance, utterancesOf, withHeartbeats } from './speakers.ts';

// The one reading of a conversation. `turnAfter` decides, and everything else here only feeds it.

/** Where in a transcript something happened. The line is known only to a reader that starts at the top. */
export interface Spot {
  line?: number;
  entryId?: string;
  at?: number;
}

export interface StoredCall {
  spot: Spot;
  message: Message;
}

export type Starter = 'person' | 'cron' | 'heartbeat' | 'agent' | 'system';

/** `open`: nothing stored says how it ended, so it may still run. */
export type Ending = 'open' | 'answered' | 'silent' | 'failed' | 'aborted';

/** A user message and all that follows it, so far. It never changes, so several branches can go on from one. */
export interface Turn {
  /** The same object for as long as it is the same turn. */
  spot: Spot;
  /** Absent where the model answered something that was not stored, such as a sub-agent's report. */
  prompt?: Message;
  utterances: readonly Utterance[];
  startedBy: Starter;
  /** Of all its calls. */
  usage?: Usage;
  lastCall?: StoredCall;
  /** It stays when a retry or a fallback model answers after it. */
  lastFailure?: Spot & { error?: string };
  /** It sent something through the message tool. */
  hasSent: boolean;
  ending: Ending;
}

const TIMED_OUT = /timed? ?out/i;
const FAILED_BEFORE_REPLY = 'run-failed-before-reply';
export const PROMPT_ERROR = 'openclaw:prompt-error';

export const spotOfEntry = (entry: Entry, line?: number): Spot => ({ line, entryId: entry.id, at: entryTime(entry) });

export const startsTurn = ({ message }: Entry): boolean => message?.role === 'user';

function starterOf(utterances: readonly Utterance[]): Starter {
  const speaker = utterances.some((one) => isHuman(one.speaker)) ? 'person' : (utterances[0]?.speaker ?? 'system');
  return speaker === 'operator' || speaker === 'unknown' ? 'person' : speaker;
}

// Here and in `afterCall`, the fields are written out in one order: spreading them slows a whole scan by a tenth.
const opened = (spot: Spot, prompt: Message | undefined, utterances: readonly Utterance[]): Turn => ({
  spot,
  prompt,
  utterances,
  startedBy: starterOf(utterances),
  usage: undefined,
  lastCall: undefined,
  lastFailure: undefined,
  hasSent: false,
  ending: 'open',
});

const sends = ({ name, arguments: given }: Block): boolean => name === 'message' && Object(given).action === 'send';

function endingAt(message: Message, hasSpoken: boolean): Ending {
  if (isFailedCall(message))
    return message.stopReason === 'error' || TIMED_OUT.test(message.errorMessage ?? '') ? 'failed' : 'aborted';
  if (!isFinalReply(message)) return 'open';
  return hasSpoken || !isSilent(textOf(message.content)) ? 'answered' : 'silent';
}

function afterCall(turn: Turn, message: Message, spot: Spot): Turn {
  const hasSent = turn.hasSent || toolCallsOf(message).some(sends);
  // The call that a time-out cut off may be stored after the time-out itself.
  if (message.stopReason === 'aborted' && turn.ending === 'failed' && !turn.lastCall)
    return { ...turn, lastCall: { spot, message } };
  const ending = endingAt(message, hasSent);
  const utterances = ending === 'silent' ? withHeartbeats(turn.utterances, message) : turn.utterances;
  return {
    spot: turn.spot,
    prompt: turn.prompt,
    utterances,
    startedBy: utterances === turn.utterances ? turn.startedBy : starterOf(utterances),
    usage: addedUsage(turn.usage, message.usage),
    lastCall: { spot, message },
    lastFailure: ending === 'failed' ? { ...spot, error: message.errorMessage } : turn.lastFailure,
    hasSent,
    ending,
  };
}

/** The turn that is under way after `entry`: the same object if the entry tells nothing of it. */
export function turnAfter(turn: Turn | undefined, entry: Entry, spot: Spot, profile: Profile): Turn | undefined {
  const { type, message, customType } = entry;
  if (type === 'reset') return undefined;
  if (message?.role === 'user') return opened(spot, message, utterancesOf(message, undefined, profile));
  if (message && isCall(message)) {
    if (turn?.lastCall && isSameCall(turn.lastCall.message, message)) return turn;
    return afterCall(turn && turn.ending !== 'answered' ? turn : opened(spot, undefined, []), message, spot);
  }
  if (!turn || turn.ending === 'answered') return turn;
  if (message?.openclawAbort || customType === 'openclaw:turn-aborted') return { ...turn, ending: 'aborted' };
  if (customType === FAILED_BEFORE_REPLY) {
    const error = `${Object(entry.details).error ?? textOf(entry.content)}`;
    return { ...turn, ending: 'failed', lastFailure: { ...spot, error } };
  }
  // A time-out is stored as an abort, and only this entry tells them apart.
  const promptError = customType === PROMPT_ERROR ? `${Object(entry.data).error}` : '';
  if (TIMED_OUT.test(promptError)) return { ...turn, ending: 'failed', lastFailure: { ...spot, error: promptError } };
  const holdsEnvelope = isRuntimeContext(entry) && !turn.lastCall;
  return holdsEnvelope && turn.prompt
    ? opened(turn.spot, turn.prompt, utterancesOf(turn.prompt, entry, profile))
    : turn;
}

/** The turns of entries that are given oldest first. */
export function turnsOf(entries: Iterable<Entry>, profile: Profile): Turn[] {
  const turns = new Map<Spot, Turn>();
  let turn: Turn | undefined;
  for (const entry of entries) {
    turn = turnAfter(turn, entry, spotOfEntry(entry), profile);
    if (turn) turns.set(turn.spot, turn);
  }
  return [...turns.values()];
}

/** Reads entries that are given newest first. It holds those of one turn at most. */
export class BackwardTurns {
  private held: Entry[] = [];

  constructor(private readonly profile: Profile) {}

  /** The turns that are complete with this entry, oldest first. */
  add(entry: Entry): Turn[] {
    if (entry.message?.role !== 'toolResult') this.held.push(entry);
    return startsTurn(entry) || entry.type === 'reset' ? this.finish() : [];
  }

  finish(): Turn[] {
    return turnsOf(this.held.splice(0).reverse(), this.profile);
  }
}
