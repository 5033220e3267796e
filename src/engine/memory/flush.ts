import { randomUUID } from 'node:crypto';
import { ModelFailure } from '../../llm/provider.ts';
import type { Entry } from '../../model/entry.ts';
import { asFailure } from '../../model/errors.ts';
import type { Item } from '../../model/inbox.ts';
import type { ModelContext } from '../turn/context.ts';
import { saveNote } from './notes.ts';
import { strategyOf, takeNotes } from './strategy.ts';

/** Stands behind the last message that a flush has read. */
const FLUSH_MARKER = 'clawscope.memory-flush';
const LASTING_LINE = /^[-* ]*Lasting[:：]\** *(.+)\n?/gim;

/** Notes that are taken but not yet written. They are named after the last entry they cover. */
export interface Notes {
  id: string;
  text: string;
  strategy: string;
}

/** Notes that are written, to `file` unless there was nothing to note. */
export interface Flush {
  strategy: string;
  file?: string;
}

/** Takes notes on what no earlier flush has read. Undefined if that is nothing, or the flush is switched off. */
export async function draftNotes(
  context: ModelContext,
  branch: readonly Entry[],
  usesModel: boolean,
  signal: AbortSignal,
): Promise<Notes | undefined> {
  const strategy = strategyOf(context.files.installation, usesModel);
  const unread = branch
    .slice(branch.findLastIndex(({ customType }) => customType === FLUSH_MARKER) + 1)
    .filter(({ message }) => message);
  if (!strategy || unread.length === 0) return undefined;
  const messages = unread.flatMap(({ message }) => message ?? []);
  const text = await takeNotes(strategy, context, messages, signal);
  return { id: unread.at(-1)?.id ?? randomUUID(), text, strategy: strategy.name };
}

export async function writeNotes({ files }: ModelContext, { id, text, strategy }: Notes): Promise<Flush> {
  const lasting = [...text.matchAll(LASTING_LINE)].map(([, fact]) => `- ${fact}`).join('\n');
  const passing = text.replace(LASTING_LINE, '');
  const lastingFile = lasting === '' ? undefined : await saveNote(files, id, lasting, true);
  return { strategy, file: passing.trim() === '' ? lastingFile : await saveNote(files, id, passing) };
}

export async function recordFlush(context: ModelContext, item: Item, flush: Flush): Promise<void> {
  const { files } = context;
  await context.append({ type: 'custom', customType: FLUSH_MARKER, data: flush });
  await files.update(({ compactionCount = 0 }) => ({
    memoryFlushAt: files.now(),
    memoryFlushCompactionCount: compactionCount,
  }));
  files.log('memory.flushed', item, { ...flush });
}

/** The message that finds the session stale must not wait on a failure, so notes that the model cannot take are quoted. */
export async function flushBeforeReset(context: ModelContext, item: Item, signal: AbortSignal): Promise<void> {
  const { files, connection } = context;
  if (!files.isNative) return;
  const draft = async (usesModel: boolean): Promise<Notes | undefined> =>
    draftNotes(context, (await context.live()).branch, usesModel, signal);
  const report = (error: unknown): undefined =>
    void files.log('memory.failed', item, { level: 'error', message: asFailure(error).message });
  const notes = await draft(!(connection.provider instanceof ModelFailure)).catch((error) => {
    report(error);
    return error instanceof ModelFailure || signal.aborted ? draft(false).catch(report) : undefined;
  });
  const flush = notes && (await writeNotes(context, notes).catch(report));
  if (flush) await recordFlush(context, item, flush);
}
