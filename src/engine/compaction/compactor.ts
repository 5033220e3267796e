import { ModelFailure } from '../../llm/provider.ts';
import type { Entry } from '../../model/entry.ts';
import { asFailure } from '../../model/errors.ts';
import type { Item } from '../../model/inbox.ts';
import { t } from '../../model/language.ts';
import { isRecord } from '../../model/lenient.ts';
import { counted, grouped } from '../../model/numbers.ts';
import { tokensIn } from '../../rules/pruning/size.ts';
import type { Request } from '../../rules/request/request.ts';
import type { Pending } from '../../rules/request/step.ts';
import { isBoundary, windowOf } from '../../rules/request/window.ts';
import { type Thresholds, thresholdsOf } from '../../rules/thresholds.ts';
import { draftNotes, type Flush, recordFlush, writeNotes } from '../memory/flush.ts';
import { TOOL_SPECS } from '../tools/tools.ts';
import { type ModelContext, sizeOf, tokensOf } from '../turn/context.ts';
import { cutOf } from './cut.ts';
import { summariseInStages } from './digest.ts';
import { extractSummary } from './extract.ts';

const EXTRACTED_CHARS = 6000;

export interface Draft {
  flush?: Flush;
  entry: Entry;
  summarised: number;
}

const messagesIn = (stored: Pending[]): Pending['message'][] => stored.map(({ message }) => message);

/** Flushes memory and compacts one session. Whatever can fail is drafted first, so a failure changes nothing. */
export class Compactor {
  /** For the operator: what was done, if anything. */
  note?: string;
  private readonly thresholds: Thresholds;
  private readonly usesModel: boolean;
  private hasFailed = false;

  constructor(
    private readonly context: ModelContext,
    private readonly item: Item,
    private readonly signal: AbortSignal,
  ) {
    const { files, connection } = context;
    this.thresholds = thresholdsOf(files.installation.config.settings, connection.model.window);
    // In OpenClaw's files an extractive summary has to be asked for.
    this.usesModel = !item.extractive && !(files.isNative && connection.provider instanceof ModelFailure);
  }

  /** Does what the size of the request calls for. True if it compacted. */
  async makeRoom(request: Request): Promise<boolean> {
    const { flushAt = Infinity, compactAt = Infinity } = this.thresholds;
    const size = sizeOf(request);
    if (size > compactAt) return this.automatically('threshold');
    if (size < flushAt) return false;
    const { memoryFlushCompactionCount, compactionCount = 0 } = await this.context.files.row();
    if (memoryFlushCompactionCount === compactionCount) return false;
    const flush = await this.orGoOn(async () => {
      const { branch } = await this.context.live();
      const notes = await draftNotes(this.context, branch, this.usesModel, this.signal);
      return notes && writeNotes(this.context, notes);
    });
    if (flush) await recordFlush(this.context, this.item, flush);
    return false;
  }

  async afterOverflow(): Promise<boolean> {
    return this.thresholds.compactAt !== undefined && this.automatically('overflow');
  }

  /** Finishes a compaction whose entry a killed process had stored. True if there was one. */
  async recover(entries: readonly Entry[]): Promise<boolean> {
    const entry = entries.findLast(({ type }) => type === 'compaction');
    if (entry) await this.updateRow(entry);
    return entry !== undefined;
  }

  /** Undefined when there is nothing to summarise. Its last step writes the notes, which may be refused too. */
  async draft(reason: 'manual' | 'threshold' | 'overflow'): Promise<Draft | undefined> {
    const { context, signal, item } = this;
    const { config, profile } = context.files.installation;
    const { window } = context.connection.model;
    const { branch } = await context.live();
    const live = windowOf(branch).filter(({ entry }) => entry && !isBoundary(entry));
    const most = (this.thresholds.compactAt ?? window) / 2;
    // After an overflow the estimates have proved too low, so as little as possible is kept.
    const room =
      reason === 'overflow'
        ? { keep: 0, most: tokensOf(messagesIn(live)) / 2 }
        : { keep: Math.min(this.thresholds.keepRecent, most), most };
    const cut = cutOf(messagesIn(live), { ...room, insists: reason === 'manual' });
    if (cut === 0 || live.every(({ age }) => age === 'kept')) return undefined;

    const flushes = reason !== 'manual' || profile.engine.flushesOnRequest;
    const notes = flushes ? await draftNotes(context, branch, this.usesModel, signal) : undefined;
    const [older, kept] = [messagesIn(live.slice(0, cut)), messagesIn(live.slice(cut))];
    const earlier = branch.findLast(isBoundary)?.summary;
    const standing = config.settings.agents?.defaults?.compaction?.customInstructions;
    const instructions = [standing, reason === 'manual' && item.text].filter(Boolean).join('\n');
    const summary = this.usesModel
      ? await summariseInStages(context, older, { earlier, instructions, signal })
      : extractSummary(older, earlier, Math.min(EXTRACTED_CHARS, window / 2));
    signal.throwIfAborted();

    const estimate = tokensOf(messagesIn(windowOf(branch)));
    const { compactionCount = 0 } = await context.files.row();
    const overhead = tokensIn(context.system().length + JSON.stringify(TOOL_SPECS).length);
    const details = {
      readFiles: [],
      modifiedFiles: [],
      reason,
      extractive: !this.usesModel,
      compactionCount: compactionCount + 1,
    };
    const entry = {
      ...{ type: 'compaction', summary, firstKeptEntryId: live[cut]?.entry?.id, details, fromHook: false },
      tokensBefore: Math.max(estimate + overhead, sizeOf(await context.nextRequest(false))),
      tokensAfter: overhead + tokensIn(summary.length) + tokensOf(kept),
    };
    return { flush: notes && (await writeNotes(context, notes)), entry, summarised: cut };
  }

  async commit({ flush, entry, summarised }: Draft): Promise<void> {
    const { files } = this.context;
    if (flush) await recordFlush(this.context, this.item, flush);
    await this.context.append(entry);
    await this.updateRow(entry);
    const { tokensBefore = 0, tokensAfter } = entry;
    files.log('session.compacted', this.item, { summarised, tokensBefore, tokensAfter, extractive: !this.usesModel });
    this.note = [
      t`Compacted ${counted(summarised, 'message')}: about ${grouped(tokensBefore)} → ${grouped(Number(tokensAfter))} tokens.`,
      !this.usesModel && t`The summary is extractive${this.item.extractive ? '' : t`, as no model is configured`}.`,
      flush?.file && t`Notes saved to ${flush.file}.`,
    ]
      .filter(Boolean)
      .join(' ');
  }

  private async automatically(reason: 'threshold' | 'overflow'): Promise<boolean> {
    const draft = await this.orGoOn(() => this.draft(reason));
    if (draft) await this.commit(draft);
    return draft !== undefined;
  }

  /** The turn may still fit, so a failure is reported and not tried again before the next. */
  private async orGoOn<T>(draft: () => Promise<T>): Promise<T | undefined> {
    try {
      return this.hasFailed || this.signal.aborted ? undefined : await draft();
    } catch (error) {
      this.hasFailed = true;
      if (this.signal.aborted) return undefined;
      const { message } = asFailure(error);
      this.note = t`The session is near its window, and could not be compacted: ${message}`;
      this.context.files.log('compaction.failed', this.item, { level: 'error', message });
      return undefined;
    }
  }

  private async updateRow({ details, tokensAfter }: Entry): Promise<void> {
    const compactionCount = isRecord(details) ? details.compactionCount : undefined;
    if (typeof compactionCount !== 'number') return;
    await this.context.files.update(() => ({
      compactionCount,
      totalTokens: Number(tokensAfter),
      totalTokensFresh: true,
    }));
  }
}
