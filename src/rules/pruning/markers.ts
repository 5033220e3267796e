import * as z from 'zod';
import { type Entry, entryTime } from '../../model/entry.ts';
import { epochMs, lenient, text } from '../../model/lenient.ts';
import type { Message } from '../../model/message.ts';
import type { Model } from '../model.ts';
import type { PruningRules } from '../profiles/pruning.ts';
import { isModelReply } from '../turns/calls.ts';

export const CACHE_MARKER = 'openclaw.cache-ttl';

const markSchema = z.object({ key: z.string(), mode: z.enum(['soft', 'hard']), placeholder: text });
const frozenSchema = z.object({ key: z.string(), sourceHash: text, texts: lenient(z.array(z.string())) });
const markerSchema = z
  .object({
    timestamp: epochMs,
    provider: text,
    modelId: text,
    prunedToolResults: lenient(z.array(lenient(markSchema))),
    frozenToolResults: lenient(z.array(lenient(frozenSchema))),
  })
  .catch({});

/** A result that an earlier round pruned. */
export type Mark = z.infer<typeof markSchema>;
type Marker = z.infer<typeof markerSchema>;

export const resultKey = ({ toolCallId, timestamp }: Message): string =>
  `tool:${toolCallId}${timestamp === undefined ? '' : `:${timestamp}`}`;

export const markerIn = ({ type, customType, data }: Entry): Marker | undefined =>
  type === 'custom' && customType === CACHE_MARKER ? markerSchema.parse(data) : undefined;

function newest<T>(branch: readonly Entry[], pick: (entry: Entry) => T | undefined | false): T | undefined {
  for (const entry of branch.toReversed()) {
    const found = pick(entry);
    if (found) return found;
  }
  return undefined;
}

/** The newest record of what was pruned or cut. Each is complete in itself, and none outlives a reset. */
export function storedView(branch: readonly Entry[]): Marker {
  const sinceReset = branch.slice(branch.findLastIndex(({ type }) => type === 'reset') + 1);
  const snapshot = newest(sinceReset, (entry) => {
    const marker = markerIn(entry);
    return marker?.prunedToolResults && marker;
  });
  return snapshot ?? {};
}

/** When the provider's cache was last used, as far as this kind of clock can tell. */
export function lastCacheTouch(
  branch: readonly Entry[],
  model: Model,
  clock: PruningRules['clock'],
): number | undefined {
  return newest(branch, (entry) => {
    if (clock === 'lastReply') return isModelReply(entry.message) && entryTime(entry);
    const marker = markerIn(entry);
    const isOwn = marker?.provider?.toLowerCase() === model.provider && marker.modelId === model.id;
    return (clock === 'marker' || isOwn) && marker?.timestamp;
  });
}
