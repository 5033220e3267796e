import * as z from 'zod';
import type { Entry } from '../../model/entry.ts';
import { t } from '../../model/language.ts';
import { boolean, fold, lenient, parseJson, text } from '../../model/lenient.ts';
import type { StandingPrompt } from '../../model/standing-prompt.ts';

// Later releases store the tools, and on some routes the system prompt, so that no change of theirs breaks the cache.

const toolSchema = z.object({
  name: z.string(),
  description: z.string().catch(''),
  parameters: z.looseObject({}).catch({}),
});
const pinSchema = z
  .object({ routeKey: text, historyId: text, restart: boolean, prefix: text, tools: lenient(z.array(toolSchema)) })
  .catch({});

const isPin = ({ customType }: Entry): boolean => customType === 'openclaw.system-prompt';
export const isPromptUpdate = ({ customType }: Entry): boolean => customType === 'openclaw.system-update';

/** The notes of a changed system prompt that a fresh one has made needless. `boundary` is a place in the branch. */
export function lapsedPromptUpdates(branch: readonly Entry[], boundary: number): Set<Entry> {
  const isUpdate = (entry: Entry): boolean => isPromptUpdate(entry) && Object(entry.details).kind === 'prompt-update';
  if (!branch.some(isUpdate)) return new Set();
  const restart = branch.findLastIndex((entry) => isPin(entry) && pinSchema.parse(entry.data).restart);
  return new Set(branch.slice(0, Math.max(0, boundary, restart)).filter(isUpdate));
}

/** What the next request to this model has in front of its messages. Without `sections`, only the tools are on record. */
export function pinnedPrompt(
  branch: readonly Entry[],
  model: { provider: string; id: string },
): StandingPrompt | undefined {
  const at = branch.findLastIndex(isPin);
  if (at < 0 || branch.slice(at).some(({ type }) => type === 'model_change')) return undefined;
  const { routeKey = '', historyId, prefix, tools } = pinSchema.parse(branch[at]?.data);
  const [provider, id] = z.array(text).catch([]).parse(parseJson(routeKey));
  const boundary = branch.findLast(({ type }) => type === 'compaction' || type === 'reset');
  if (!tools || historyId !== boundary?.id || fold(provider) !== model.provider || id !== model.id) return undefined;
  return {
    sections: prefix === undefined ? [] : [{ name: t`System prompt`, text: prefix }],
    tools: tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
  };
}
