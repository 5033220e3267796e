import * as z from 'zod';
import type { Entry } from '../../model/entry.ts';
import type { Model } from '../model.ts';
import type { RequestRules } from '../profiles/request.ts';

const BOOKKEEPING = ['custom', 'model_change', 'thinking_level_change', 'session_info', 'label'];

const snapshotSchema = z.looseObject({ provider: z.string(), modelId: z.string() });

/** A turn on another model begins by appending a note of that. */
function isAnotherModel(branch: readonly Entry[], { provider, id }: Model): boolean {
  const last = branch.findLast(({ customType }) => customType === 'model-snapshot');
  const { data: noted } = snapshotSchema.safeParse(last?.data);
  return noted !== undefined && (noted.provider !== provider || noted.modelId !== id);
}

/** The person's message that a new turn finds at the end of the branch, with no reply. */
export function unansweredAtEnd(branch: readonly Entry[], model: Model, rules: RequestRules): Entry | undefined {
  const last = branch.findLast(({ type }) => !rules.looksPastBookkeeping || !BOOKKEEPING.includes(type));
  if (last?.message?.role !== 'user') return undefined;
  return rules.looksPastBookkeeping || !isAnotherModel(branch, model) ? last : undefined;
}
