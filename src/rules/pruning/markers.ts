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
const patchOf = <T extends z.ZodType>(item: T): z.ZodType<{ set: z.infer<T>[]; remove: string[] }> =>
  z.object({ set: z.array(item), remove: z.array(z.string()) });
const patchSchema = z.object({
  prunedToolResults: patchOf(
    markSchema.refine(({ mode, placeholder }) => mode === 'soft' || placeholder !== undefined),
  ),
  frozenToolResults: patchOf(frozenSchema.refine(({ sourceHash }) => sourceHash !== undefined)),
  ambiguousToolResultBaseKeys: patchOf(z.string()),
});
const markerSchema = z.looseObject({
  timestamp: epochMs,
  provider: text,
  modelId: text,
  prunedToolResults: lenient(z.array(lenient(markSchema))),
  frozenToolResults: lenient(z.array(lenient(frozenSchema))),
  ambiguousToolResultBaseKeys: z.unknown().optional(),
  cacheTtlDelta: z.unknown().optional(),
});

/** A result that an earlier round pruned. */
export type Mark = z.infer<typeof markSchema>;
type Frozen = z.infer<typeof frozenSchema>;

/** What is on record as pruned or cut. */
export interface View {
  prunedToolResults?: Mark[];
  frozenToolResults?: Frozen[];
}

/** Its time restarts the TTL. Beside that it may hold a whole view, or a patch to the one before. */
interface Marker extends Pick<z.infer<typeof markerSchema>, 'timestamp' | 'provider' | 'modelId'> {
  view?: View;
  patch?: z.infer<typeof patchSchema>;
  /** It is of no kind that OpenClaw is known to take, which voids the patches after it. */
  isVoid: boolean;
  hasUnknownFields: boolean;
}

export const resultKey = ({ toolCallId, timestamp }: Message): string =>
  `tool:${toolCallId}${timestamp === undefined ? '' : `:${timestamp}`}`;

const present = <T>(items: readonly (T | undefined)[] | undefined): T[] | undefined =>
  items?.filter((item) => item !== undefined);

function parseMarker(data: unknown): Marker {
  const stored = markerSchema.safeParse(data).data ?? {};
  const { timestamp, provider, modelId, prunedToolResults, frozenToolResults, cacheTtlDelta } = stored;
  const view = prunedToolResults && {
    prunedToolResults: present(prunedToolResults),
    frozenToolResults: present(frozenToolResults),
  };
  const patch = cacheTtlDelta === undefined ? undefined : patchSchema.safeParse(cacheTtlDelta).data;
  const isVoid = !view && !patch && (cacheTtlDelta !== undefined || timestamp === undefined);
  const hasUnknownFields = Object.keys(stored).some((name) => !Object.hasOwn(markerSchema.shape, name));
  return { timestamp, provider, modelId, view, patch, isVoid, hasUnknownFields };
}

const parsed = new WeakMap<Entry, Marker>();

export function markerIn(entry: Entry): Marker | undefined {
  if (entry.type !== 'custom' || entry.customType !== CACHE_MARKER) return undefined;
  if (!parsed.has(entry)) parsed.set(entry, parseMarker(entry.data));
  return parsed.get(entry);
}

function patched<T extends { key: string }>(items: readonly T[] = [], patch: { set: T[]; remove: string[] }): T[] {
  const byKey = new Map(items.map((item) => [item.key, item]));
  for (const key of patch.remove) byKey.delete(key);
  for (const item of patch.set) byKey.set(item.key, item);
  return [...byKey.values()];
}

/** Follows a branch, oldest first, and knows the view as of the last entry. None outlives a reset. */
export class StoredViews {
  view: View = {};

  /** `takesPatches` is for a branch that is not read from its start: what lies before that is about older results. */
  constructor(private takesPatches: boolean) {}

  /** Whether the entry changed the view. */
  add(entry: Entry): boolean {
    const before = this.view;
    const { view, patch, isVoid } = markerIn(entry) ?? {};
    if (entry.type === 'reset') this.view = {};
    else if (view) this.view = view;
    else if (patch && this.takesPatches)
      this.view = {
        prunedToolResults: patched(before.prunedToolResults, patch.prunedToolResults),
        frozenToolResults: patched(before.frozenToolResults, patch.frozenToolResults),
      };
    this.takesPatches = view !== undefined || (this.takesPatches && !isVoid && entry.type !== 'reset');
    return this.view !== before;
  }
}

function newest<T>(branch: readonly Entry[], pick: (entry: Entry) => T | undefined | false): T | undefined {
  for (const entry of branch.toReversed()) {
    const found = pick(entry);
    if (found) return found;
  }
  return undefined;
}

/** The newest record of what was pruned or cut. */
export function storedView(branch: readonly Entry[]): View {
  const base = branch.findLastIndex((entry) => entry.type === 'reset' || markerIn(entry)?.view);
  const views = new StoredViews(base < 0 && branch.some(({ type }) => type === 'compaction'));
  for (const entry of branch.slice(Math.max(0, base))) views.add(entry);
  return views.view;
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
