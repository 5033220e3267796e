import type { Config } from '../../config/config.ts';
import { type Entry, entryTime } from '../../model/entry.ts';
import type { Health } from '../../model/health.ts';
import { t } from '../../model/language.ts';
import type { Message } from '../../model/message.ts';
import { NEWER_LINE } from '../../model/newer.ts';
import type { Transcript } from '../../model/source.ts';
import { breathe, DAY, localDay, MINUTE, SECOND } from '../../model/time.ts';
import { type Cost, costOf } from '../../rules/models/cost.ts';
import { paidCallIn, totalTokensOf } from '../../rules/turns/calls.ts';
import { Originals, ownerOf } from '../../rules/turns/copies.ts';
import { utterancesOf } from '../../rules/turns/speakers.ts';
import { type Starter, spotOfEntry, type Turn, turnAfter } from '../../rules/turns/turn.ts';
import { type Installation, requireFiles, transcriptOf } from '../../storage/installation.ts';
import type { SessionChanges } from '../sessions/changes.ts';
import { everyTranscript, readHeader, type Sifting, sift } from '../transcripts/sifting.ts';

export interface PaidCall extends Cost {
  message: Message;
  /** A session key, or the id of a transcript that no key is known for. */
  owner: string;
  time?: number;
  /** A local date. */
  day: string;
  /** `provider/model` */
  model: string;
  /** Zero when the provider reported no usage. */
  tokens: number;
  /** Where it stands for several, as in a gateway's sums. */
  count?: number;
  /** As the message that started its turn names it, if starters were asked for. */
  channel?: string;
  /** Who started its turn, if that was asked for. */
  startedBy?: Starter;
}

export function pricedCall(
  message: Message,
  owner: string,
  time: number | undefined,
  config: Config,
  count = 1,
): PaidCall {
  const model = [message.provider, message.model].filter(Boolean).join('/') || 'unknown';
  const tokens = totalTokensOf(message.usage);
  return { message, owner, time, day: localDay(time), model, tokens, count, ...costOf(message, config, count) };
}

function paidCallOf(entry: Entry, transcript: Transcript, config: Config): PaidCall | undefined {
  const message = paidCallIn(entry);
  return message && pricedCall(message, ownerOf(transcript), entryTime(entry), config);
}

const callsOnce = (): Originals<PaidCall> => new Originals(({ tokens }) => `${tokens}`);

function channelOf(message: Message): string | undefined {
  const [first] = utterancesOf(message);
  return first?.speaker === 'operator' ? 'operator' : first?.sender?.channel;
}

/** Every recorded model call once, in archives and on abandoned branches too. Starters take longer to read. */
export async function forEachPaidCall(
  installation: Installation,
  { withStarters = false, ...sifting }: Sifting & { withStarters?: boolean },
  take: (call: PaidCall) => void,
): Promise<void> {
  requireFiles(installation);
  const { config, profile } = installation;
  const sieve = new RegExp(`"usage" ?:|"type" ?: ?"session"${withStarters ? '|"role" ?: ?"user"' : ''}`, 'g');
  const originals = callsOnce();
  const turns = new WeakMap<Transcript, Turn | undefined>();
  const channels = new WeakMap<Transcript, string | undefined>();
  for await (const { transcript, lines } of sift(await everyTranscript(installation, sifting), sieve, sifting)) {
    for (const { entry, damage } of lines) {
      if (!entry) {
        sifting.onSkipped(t`${transcript.file}: a line ${damage}`);
        continue;
      }
      if (withStarters) turns.set(transcript, turnAfter(turns.get(transcript), entry, spotOfEntry(entry), profile));
      if (withStarters && entry.message?.role === 'user') channels.set(transcript, channelOf(entry.message));
      originals.noteHeader(transcript, entry);
      const paid = paidCallOf(entry, transcript, config);
      if (paid) Object.assign(paid, { startedBy: turns.get(transcript)?.startedBy, channel: channels.get(transcript) });
      const call = paid && originals.admit(entry, transcript, paid);
      if (call) take(call);
    }
  }
  originals.rest().forEach(take);
}

/** A message bears the time at which it was sent or begun, so a few from before midnight can follow today's first. */
const OLD_ENTRIES_TO_STOP = 8;
/** Transcripts that no row names are looked for this often, and sooner once a row has left one. */
const LISTED_EVERY = { usualMs: 5 * MINUTE, leastMs: 20 * SECOND };

/** The calls of one day, as `forEachPaidCall` finds them, kept current from the ends of the transcripts that grew. */
export class SpentOnDay {
  private dollars?: number;
  private isPartial = false;
  private isListPrice = false;
  private readonly calls = callsOnce();
  /** By transcript, its newest line when it was last read. */
  private readonly read = new Map<string, string>();
  private listedAt = -Infinity;
  private mayHaveUnlisted = false;

  constructor(readonly day: string) {}

  async update(
    installation: Installation,
    changes: SessionChanges,
    signal?: AbortSignal,
  ): Promise<Health['spentToday']> {
    const { sessions, can, config } = installation;
    if (!can.readFiles) return undefined;
    const isFirst = this.listedAt === -Infinity;
    const running = sessions.filter(({ row }) => row.status === 'running');
    const changed = isFirst ? sessions : [...changes.added, ...changes.updated.map(({ after }) => after), ...running];
    const transcripts = new Set(changed.map((session) => transcriptOf(installation, session)));
    this.mayHaveUnlisted ||= changes.updated.some(({ before, after }) => before.row.sessionId !== after.row.sessionId);
    if (performance.now() - this.listedAt > LISTED_EVERY[this.mayHaveUnlisted ? 'leastMs' : 'usualMs']) {
      this.listedAt = performance.now();
      this.mayHaveUnlisted = false;
      const onSkipped = (): void => {
        this.isPartial = true;
      };
      for (const one of await everyTranscript(installation, { signal, onSkipped })) transcripts.add(one);
    }
    for (const transcript of transcripts) {
      await this.readEnd(transcript, config).catch(() => {
        // The doctor says what is wrong with it.
        this.isPartial = true;
      });
      await breathe(signal);
    }
    const { dollars, isPartial, isListPrice } = this;
    return dollars === undefined ? undefined : { dollars, isPartial, ...(isListPrice && { isListPrice }) };
  }

  private async readEnd(transcript: Transcript, config: Config): Promise<void> {
    if (localDay((transcript.changedAt?.() ?? Date.now()) + DAY) < this.day) return;
    const name = transcript.file + transcript.sessionId;
    const known = this.read.get(name);
    let oldEntries = 0;
    let newest: string | undefined;
    walk: for await (const lines of transcript.backward()) {
      for (const { entry, position, text } of lines) {
        this.isPartial ||= text === NEWER_LINE;
        if (!entry) continue;
        const place = `${position} ${text.length} ${entry.id}`;
        newest ??= place;
        if (place === known || (localDay(entryTime(entry)) < this.day && ++oldEntries >= OLD_ENTRIES_TO_STOP))
          break walk;
        const call = localDay(entryTime(entry)) === this.day ? paidCallOf(entry, transcript, config) : undefined;
        if (!call) continue;
        await readHeader(this.calls, transcript);
        if (this.calls.isRepeat(entry, transcript, `${call.tokens}`)) continue;
        this.isListPrice ||= call.isOnSubscription === true;
        if (call.cost === undefined) this.isPartial = true;
        else this.dollars = (this.dollars ?? 0) + call.cost;
      }
      await breathe();
    }
    if (newest) this.read.set(name, newest);
  }
}
