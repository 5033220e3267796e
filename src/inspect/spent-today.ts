import { entryTime } from '../model/entry.ts';
import type { Health } from '../model/health.ts';
import type { Session } from '../model/session.ts';
import type { Transcript } from '../model/source.ts';
import { breathe } from '../model/time.ts';
import { type Installation, transcriptOf } from '../storage/installation.ts';
import { costOf, paidCallIn } from './paid-calls.ts';
import { startOfLast } from './usage.ts';

/** A message bears the time at which it was sent or begun, so a few from before midnight can follow today's first. */
const OLD_ENTRIES_TO_STOP = 8;
/** Finding today's archives means listing every transcript, which past this takes seconds and tens of megabytes. */
const MOST_SESSIONS_FOR_ARCHIVES = 10_000;

/** The cost of the calls since local midnight, kept current by reading only the ends of the transcripts that grew. */
export class SpentToday {
  private midnight?: number;
  private dollars?: number;
  private isPartial = false;
  /** Aliases, forks and archives repeat calls that were paid for once. */
  private readonly counted = new Set<string>();
  /** By session id: the row's time and the transcript's newest entry, when it was last read. */
  private readonly read = new Map<string, { updatedAt?: number; newestId?: string }>();

  async update(installation: Installation, now: number, signal?: AbortSignal): Promise<Health['spentToday']> {
    if (!installation.can.readFiles) return undefined;
    const midnight = startOfLast(1, now);
    const isNewDay = midnight !== this.midnight;
    if (isNewDay) this.startDay(midnight);
    // Newest first.
    const end = installation.sessions.findIndex(({ row }) => (row.updatedAt ?? 0) < midnight);
    for (const session of end < 0 ? installation.sessions : installation.sessions.slice(0, end)) {
      if (!this.isRead(session)) await this.add(installation, transcriptOf(installation, session), session, signal);
    }
    const findsArchives = installation.sessions.length <= MOST_SESSIONS_FOR_ARCHIVES;
    this.isPartial ||= !findsArchives;
    for (const source of isNewDay && findsArchives ? installation.sources : []) {
      const archives = (await source.allTranscripts().catch(() => [])).filter(
        ({ archivedAt = 0 }) => archivedAt >= midnight,
      );
      for (const archive of archives) await this.add(installation, archive, undefined, signal);
    }
    return this.dollars === undefined ? undefined : { dollars: this.dollars, isPartial: this.isPartial };
  }

  private startDay(midnight: number): void {
    [this.midnight, this.dollars, this.isPartial] = [midnight, undefined, false];
    this.counted.clear();
    this.read.clear();
  }

  private isRead({ row }: Session): boolean {
    return (
      row.sessionId === undefined ||
      (row.status !== 'running' && this.read.get(row.sessionId)?.updatedAt === row.updatedAt)
    );
  }

  private async add(
    { config }: Installation,
    transcript: Transcript,
    session: Session | undefined,
    signal?: AbortSignal,
  ): Promise<void> {
    const known = this.read.get(transcript.sessionId)?.newestId;
    let [newestId, oldEntries, isDone] = [undefined as string | undefined, 0, false];
    try {
      for await (const lines of transcript.backward()) {
        for (const { entry } of lines) {
          if (!entry) continue;
          newestId ??= entry.id;
          const [time, call] = [entryTime(entry) ?? 0, paidCallIn(entry)];
          const isOld = time < (this.midnight ?? 0);
          isDone = (known !== undefined && entry.id === known) || (isOld && ++oldEntries >= OLD_ENTRIES_TO_STOP);
          if (isDone) break;
          if (!call || isOld || this.counted.size === this.counted.add(`${entry.id} ${time}`).size) continue;
          const { cost } = costOf(call, config.settings);
          if (cost === undefined) this.isPartial = true;
          else this.dollars = (this.dollars ?? 0) + cost;
        }
        await breathe(signal);
        if (isDone) break;
      }
      this.read.set(transcript.sessionId, { updatedAt: session?.row.updatedAt, newestId });
    } catch {
      signal?.throwIfAborted();
      // The doctor says what is wrong with it.
      this.isPartial = true;
    }
  }
}
