import type { Message } from '../../model/message.ts';
import { tokensOf } from '../turn/context.ts';

export interface Room {
  /** In tokens: how much to leave unsummarised, and how much may be left so that the last turn stays whole. */
  keep: number;
  most: number;
  /** Summarise all but the last turn, even if everything would fit. */
  insists: boolean;
}

/**
 * How many of the oldest messages to summarise. What is kept starts a turn if it can, and is never a tool result,
 * so a call stays with its result.
 */
export function cutOf(messages: readonly Message[], { keep, most, insists }: Room): number {
  const places: { at: number; tail: number; startsTurn: boolean }[] = [];
  let tail = 0;
  for (const [at, message] of [...messages.entries()].reverse()) {
    tail += tokensOf([message]);
    const startsTurn = message.role === 'user' && messages[at - 1]?.role !== 'user';
    if (message.role !== 'toolResult') places.push({ at, tail, startsTurn });
  }
  const lastTurn = places.find(({ startsTurn }) => startsTurn);
  if (tail <= keep) return insists ? (lastTurn?.at ?? 0) : 0;
  const fitting = places.filter((place) => place.tail <= keep);
  const wholeTurns = fitting.findLast(({ startsTurn }) => startsTurn);
  return (wholeTurns ?? (lastTurn && lastTurn.tail <= most ? lastTurn : (fitting.at(-1) ?? places[0])))?.at ?? 0;
}
