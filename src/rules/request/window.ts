import { type Entry, entryTime } from '../../model/entry.ts';
import { type Message, messageSchema, textBlock } from '../../model/message.ts';
import { isRuntimeContext } from '../turns/speakers.ts';
import { lapsedPromptUpdates } from './pinned-prompt.ts';
import type { Pending } from './step.ts';

export const isBoundary = ({ type }: Entry): boolean => type === 'compaction' || type === 'reset';

/** A message that was steered into a running turn starts none. */
export const opensTurn = (message: Message | undefined): boolean =>
  message?.role === 'user' && message.__openclaw?.steerTargetRunId === undefined;

const summary = (role: string, leadIn: string, entry: Entry): Message => ({
  role,
  content: [textBlock(`${leadIn}\n\n<summary>\n${entry.summary ?? ''}\n</summary>`)],
  timestamp: entryTime(entry),
});

/** What an entry adds to the context. Roles other than `assistant` and `toolResult` are sent as `user`. */
function messageOf(entry: Entry): Message | undefined {
  switch (entry.type) {
    case 'message':
      return entry.message;
    case 'compaction':
      return summary(
        'compactionSummary',
        'The earlier part of this conversation has been replaced by this summary of it:',
        entry,
      );
    case 'branch_summary':
      return summary('branchSummary', 'This conversation went another way for a while. In short:', entry);
    case 'custom_message':
      return isRuntimeContext(entry)
        ? undefined
        : {
            role: 'custom',
            customType: entry.customType,
            content: entry.content,
            timestamp: entryTime(entry),
            ...(entry.excludeFromContext === true && { excludeFromContext: true }),
          };
    default:
      return undefined;
  }
}

const runtimeContextIn = (entry: Entry): Message | undefined =>
  entry.type === 'custom_message'
    ? messageSchema.parse({
        role: 'custom',
        customType: entry.customType,
        content: entry.content,
        details: entry.details,
      })
    : undefined;

/** Only the last compaction or reset counts: its summary, the entries that it kept, and all that follow it. */
export function windowOf(branch: readonly Entry[], { withRuntimeContext = false } = {}): Pending[] {
  const at = branch.findLastIndex(isBoundary);
  const boundary = branch[at];
  const firstKept = branch.findIndex(({ id }) => id !== undefined && id === boundary?.firstKeptEntryId);
  const kept = firstKept < 0 ? [] : branch.slice(firstKept, at).filter((entry) => !isBoundary(entry));
  const lapsed = lapsedPromptUpdates(branch, at);
  const aged = (entries: Entry[], age: Pending['age']): Pending[] =>
    entries.flatMap((entry) => {
      if (lapsed.has(entry)) return [];
      const message = messageOf(entry) ?? (withRuntimeContext && runtimeContextIn(entry));
      return message ? { entry, message, age } : [];
    });
  return [...aged(boundary ? [boundary, ...kept] : [], 'kept'), ...aged(branch.slice(at + 1), 'history')];
}
