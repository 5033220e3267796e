import path from 'node:path';
import { replaceByCopy } from '../../engine/sessions/amend.ts';
import type { Entry } from '../../model/entry.ts';
import { t } from '../../model/language.ts';
import { type Block, blocksOf, type Message, textBlock, toolCallsOf } from '../../model/message.ts';
import { counted } from '../../model/numbers.ts';
import type { Transcript } from '../../model/source.ts';
import { cleanedBlocks } from '../../rules/poison.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { isFailedCall, isInjected } from '../../rules/turns/calls.ts';
import { scanLines } from '../../storage/lines.ts';
import { cutBefore, entriesOf } from './cut.ts';
import type { OnFiles, TranscriptChange } from './frame.ts';
import type { Replacement } from './latest-change.ts';
import type { PoisonSearch } from './poison-search.ts';

const NO_RESULT = 'The tool call was interrupted, and no result was stored. Whether it took effect is unknown.';

const MENDS = {
  torn: (count: number) => t`${counted(count, 'unreadable line')} left out`,
  joined: (count: number) => t`${counted(count, 'entry', 'entries')} joined to the one before`,
  answered: (count: number) => t`${counted(count, 'tool call')} given an error as the result`,
  strays: (count: number) => t`${counted(count, 'result')} without a call taken out`,
  abandoned: (count: number) => t`${counted(count, 'entry', 'entries')} of other branches left out`,
};

/** The active branch as one unbroken chain, in which every tool call has its result. Sound lines are copied as they are. */
export class RepairedCopy {
  private readonly counts = new Map<keyof typeof MENDS, number>();
  private parentId: string | null = null;
  private open: Block[] = [];
  /** The ids given to this reply's calls that had none, in the order in which their results will come. */
  private given: string[] = [];

  /** `until` is the position of the last entry to copy. */
  constructor(
    private readonly transcript: Transcript,
    private readonly profile: Profile,
    private readonly until = Infinity,
    private readonly poison?: PoisonSearch,
  ) {}

  /** What `lines` mended. */
  mends(): string[] {
    return [...this.counts].map(([kind, count]) => MENDS[kind](count));
  }

  /** The copy's text without a header, in batches. */
  async *lines(): AsyncGenerator<string> {
    const wanted = new Set<string | undefined>();
    const leaving = new Set<string | undefined>();
    for await (const { entry, position } of entriesOf(this.transcript, this.profile))
      (position <= this.until ? wanted : leaving).add(entry.id);
    let left = wanted.size > 0;
    const carriers = new Set(this.poison?.carriers.map(({ entry }) => entry.id));
    for await (const batch of scanLines(this.transcript)) {
      let copied = '';
      for (const { entry, text } of batch) {
        if (!entry) this.count('torn');
        else if (entry.type === 'session' || leaving.has(entry.id)) continue;
        else if (left && wanted.has(entry.id)) {
          if (entry.id !== undefined) left = wanted.delete(entry.id) && wanted.size > 0;
          copied += this.copyOf(entry, text, carriers.has(entry.id));
        } else this.count('abandoned');
      }
      yield copied;
    }
  }

  private count(kind: keyof typeof MENDS): void {
    this.counts.set(kind, (this.counts.get(kind) ?? 0) + 1);
  }

  private copyOf(entry: Entry, text: string, isCarrier: boolean): string {
    const { message, id } = entry;
    if (message?.role === 'toolResult') return this.result(entry, message, text, isCarrier);
    const movesOn = message && (message.role === 'user' || (message.role === 'assistant' && !isInjected(message)));
    const results = movesOn ? this.missingResults(entry) : '';
    const changed = message && isCarrier ? this.cleaned(message, `${id}`) : undefined;
    if (movesOn && !isFailedCall(message)) this.open = toolCallsOf({ ...message, ...changed });
    return results + this.chained(entry, text, changed, results !== '');
  }

  private cleaned({ content }: Message, id: string): Pick<Message, 'content'> | undefined {
    const newId = (): string => {
      this.given.push(`call_${id.replace(/\W/g, '').slice(0, 24)}_${this.given.length}`);
      return this.given.at(-1) ?? '';
    };
    return this.poison && { content: cleanedBlocks(blocksOf(content), this.poison.blame, newId) };
  }

  private result(entry: Entry, message: Message, text: string, isCarrier: boolean): string {
    const givenId = message.toolCallId?.trim() ? undefined : this.given.shift();
    const call = this.open.findIndex(({ id = '' }) => id === (givenId ?? message.toolCallId ?? ''));
    if (call < 0) {
      this.count('strays');
      // Its id stays, since a compaction may name it as the first entry kept.
      const { id, parentId, timestamp } = entry;
      const stub = { type: 'custom', id, parentId, timestamp, customType: 'clawscope.removed-result' };
      return this.chained(stub, JSON.stringify(stub));
    }
    this.open.splice(call, 1);
    const changed = { ...(isCarrier && this.cleaned(message, '')), ...(givenId && { toolCallId: givenId }) };
    return this.chained(entry, text, isCarrier || givenId ? changed : undefined);
  }

  private missingResults({ id: nextId, timestamp, message: next }: Entry): string {
    this.given = [];
    return this.open
      .splice(0)
      .map(({ id: toolCallId, name: toolName }, index) => {
        this.count('answered');
        const message = {
          role: 'toolResult',
          toolCallId,
          toolName,
          content: [textBlock(NO_RESULT)],
          isError: true,
          timestamp: next?.timestamp,
        };
        const entry = {
          type: 'message',
          id: nextId && `${nextId}-r${index}`,
          parentId: nextId && this.parentId,
          timestamp,
          message,
        };
        return this.chained(entry, JSON.stringify(entry));
      })
      .join('');
  }

  /** A changed line is made from the stored text, so that fields which the schema would not keep stay too. */
  private chained(entry: Entry, text: string, changed?: Partial<Message>, followsAddition = false): string {
    const { parentId } = this;
    const isLinked = entry.id === undefined || entry.parentId === parentId;
    this.parentId = entry.id ?? parentId;
    if (isLinked && !changed) return `${text}\n`;
    if (!isLinked && !followsAddition) this.count('joined');
    const stored = JSON.parse(text);
    return `${JSON.stringify({ ...stored, ...(!isLinked && { parentId }), ...(changed && { message: { ...stored.message, ...changed } }) })}\n`;
  }
}

/** Only a copy can change a message. `lastId` ends what it takes over. */
export function copying(
  { files, row, transcript }: OnFiles,
  by: string,
  lastId: string | undefined,
  copy: RepairedCopy,
): TranscriptChange['make'] {
  return () => {
    const replaced: Replacement = { by, at: files.now(), file: path.basename(transcript.file), lastId };
    return replaceByCopy(files, row, { reason: by, copy: { replaced }, lines: copy.lines() });
  };
}

export async function repairOnFiles(subject: OnFiles): Promise<TranscriptChange | string> {
  const { files, transcript } = subject;
  const { profile } = files.installation;
  const trial = new RepairedCopy(transcript, profile);
  for await (const _ of trial.lines());
  if (trial.mends().length === 0) return t`The transcript needs no repair.`;
  const { kept } = await cutBefore(transcript, profile);
  return {
    effects: [t`A repaired copy takes its place: ${trial.mends().join(', ')}.`, t`The original is archived as it is.`],
    note: t`Repaired.`,
    make: copying(subject, 'repair', kept?.entry.id, new RepairedCopy(transcript, profile)),
  };
}
