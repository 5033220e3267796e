import { createHash } from 'node:crypto';
import type { Entry } from '../../model/entry.ts';
import { blocksOf, type Message } from '../../model/message.ts';
import { markerIn, resultKey, storedView } from '../pruning/markers.ts';
import type { Circumstances } from '../pruning/prune.ts';
import { opensTurn } from './window.ts';

interface Edited {
  stored?: Message;
  sent: Message;
  changes: readonly { step: string }[];
}

function hashOf({ content }: Message): string {
  const texts = blocksOf(content).flatMap(({ type, text = '' }) => (type === 'text' ? text : []));
  return createHash('sha256').update(JSON.stringify(texts)).digest('base64url');
}

/**
 * What is on record about earlier rounds and cuts, as far as it still holds. A record is for the text that a result
 * had when it was first sent, and that changes when its image ages out. One that was made after that holds for a turn.
 */
export function earlierRounds(
  live: readonly Edited[],
  branch: readonly Entry[],
  isNewTurn: boolean,
): Pick<Circumstances, 'marks' | 'uncut' | 'changed'> {
  const { prunedToolResults, frozenToolResults } = storedView(branch);
  const hashes = new Map(frozenToolResults?.map((frozen) => [frozen?.key, frozen?.sourceHash]));
  const turn = isNewTurn ? [] : branch.slice(branch.findLastIndex(({ message }) => opensTurn(message)) + 1);
  const isOfThisTurn = turn.some((entry) => markerIn(entry)?.view ?? markerIn(entry)?.patch);
  const [uncut, changed, lapsed] = [new Map<number, Message>(), new Set<number>(), new Set<string>()];
  for (const [at, { stored, sent, changes }] of live.entries()) {
    if (changes.some(({ step }) => step === 'old-images')) {
      if (hashes.get(resultKey(sent)) !== hashOf(sent)) changed.add(at);
      else if (!isOfThisTurn) lapsed.add(resultKey(sent));
    } else if (changes.some(({ step }) => step === 'stored-cuts')) uncut.set(at, { ...sent, content: stored?.content });
  }
  return { uncut, changed, marks: prunedToolResults?.filter(({ key }) => !lapsed.has(key)) };
}
