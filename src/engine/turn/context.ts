import type { Entry } from '../../model/entry.ts';
import { type Message, promptTokens } from '../../model/message.ts';
import { sumOf } from '../../model/numbers.ts';
import type { Row } from '../../model/session.ts';
import { contentSize, PLAIN, tokensIn } from '../../rules/pruning/size.ts';
import { buildRequest, type Decision, type Request } from '../../rules/request/request.ts';
import { isSuccessfulCall } from '../../rules/turns/calls.ts';
import { type LiveContext, readLiveContext } from '../../storage/live-context.ts';
import type { ModelAccess } from '../host.ts';
import type { SessionFiles } from '../sessions/session-files.ts';
import { systemPrompt } from './system-prompt.ts';

export const tokensOf = (messages: readonly Message[]): number =>
  tokensIn(sumOf(messages, (message) => contentSize(message, PLAIN)));

/** What a session's model is sent. It is read anew from the tail of the transcript each time, as a preview is. */
export class ModelContext {
  /** What was spent on notes and summaries that are not stored yet. */
  readonly sideCalls: Entry[] = [];
  private prompt?: string;

  constructor(
    readonly files: SessionFiles,
    readonly row: Row,
    readonly connection: ModelAccess,
  ) {}

  /** The same for the whole turn, whatever is noted meanwhile. */
  system(): string {
    this.prompt ??= systemPrompt(this.files);
    return this.prompt;
  }

  /** Stores an entry together with the calls that it took. */
  append(entry: Entry): Promise<void> {
    return this.files.append(this.row, [...this.sideCalls.splice(0), entry]);
  }

  live(): Promise<LiveContext> {
    return readLiveContext(this.files.transcript(this.row), this.files.installation.profile);
  }

  /** `isPromptNew`: the last entry is the message that starts this turn, which some releases treat apart. */
  async nextRequest(isPromptNew: boolean): Promise<Request> {
    const { key, agentId, installation } = this.files;
    const { config, profile } = installation;
    const { branch: stored, strayMarkers } = await this.live();
    const incoming = isPromptNew ? stored.at(-1)?.message : undefined;
    const branch = incoming ? stored.slice(0, -1) : stored;
    return buildRequest({
      session: { key, agentId, row: this.row },
      branch,
      strayMarkers,
      incoming,
      config,
      profile,
      now: this.files.now(),
    });
  }
}

/** The provider's own count at the last call and an estimate for what came after, unless the context shrank since. */
export function sizeOf({ decisions, tokens, newView }: Request): number {
  const at = decisions.findLastIndex(({ stored, age }) => age !== 'kept' && stored && isSuccessfulCall(stored));
  const usage = decisions[at]?.stored?.usage;
  if (!usage || newView) return tokens;
  const later = decisions.slice(at + 1).flatMap(({ sent }) => sent ?? []);
  return Math.max(tokens, promptTokens(usage) + (usage.output ?? 0) + tokensOf(later));
}

export function pruningTotals({ decisions }: Request): Record<'trimmed' | 'cleared' | 'savedChars', number> {
  const having = (fate: string): Decision[] =>
    decisions.filter(({ changes }) => changes.some(({ step, action }) => step === 'pruning' && action === fate));
  const [trimmed, cleared] = [having('trimmed'), having('cleared')];
  const chars = (message?: Message): number => (message ? contentSize(message, PLAIN) : 0);
  const savedChars = sumOf([...trimmed, ...cleared], ({ beforePruning, sent }) => chars(beforePruning) - chars(sent));
  return { trimmed: trimmed.length, cleared: cleared.length, savedChars };
}
