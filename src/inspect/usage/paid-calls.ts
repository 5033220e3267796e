import type { Settings } from '../../config/schema.ts';
import { type Entry, entryTime } from '../../model/entry.ts';
import type { Health } from '../../model/health.ts';
import { fold } from '../../model/lenient.ts';
import type { Message } from '../../model/message.ts';
import { sumOf } from '../../model/numbers.ts';
import type { Transcript } from '../../model/source.ts';
import { breathe, DAY, localDay, MINUTE, SECOND } from '../../model/time.ts';
import { configuredPrices, listedPrices } from '../../rules/model.ts';
import { CACHE_PRICE_FACTORS } from '../../rules/models/cache.ts';
import { paidCallIn, TOKEN_KINDS, totalTokensOf } from '../../rules/turns/calls.ts';
import { Originals, ownerOf } from '../../rules/turns/copies.ts';
import { type Starter, spotOfEntry, type Turn, turnAfter } from '../../rules/turns/turn.ts';
import { type Installation, requireFiles, transcriptOf } from '../../storage/installation.ts';
import type { SessionChanges } from '../sessions/changes.ts';
import { everyTranscript, readHeader, type Sifting, sift } from '../transcripts/sifting.ts';

export interface PaidCall {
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
  /** Dollars. Undefined when no price is known, or no usage. */
  cost?: number;
  /** Its cost is worked out from the table of list prices. */
  isListPriced: boolean;
  /** Who started its turn, if that was asked for. */
  startedBy?: Starter;
}

/** As recorded with the call, or else at the config's prices, or else at the table's. */
export function costOf(call: Message, settings: Settings): Pick<PaidCall, 'cost' | 'isListPriced'> {
  const { usage, provider, model = '' } = call;
  const recorded = usage?.cost?.total || sumOf(TOKEN_KINDS, (kind) => usage?.cost?.[kind] ?? 0);
  if (recorded > 0) return { cost: recorded, isListPriced: false };
  const configured = configuredPrices(settings, fold(provider), model);
  const prices = configured ?? listedPrices(settings, fold(provider), model);
  if (!prices || totalTokensOf(usage) === 0) return { isListPriced: false };
  const hourTokens = typeof usage?.cacheWrite1h === 'number' ? usage.cacheWrite1h : 0;
  const hourPremium = hourTokens * (prices.input * CACHE_PRICE_FACTORS.hourWrite - prices.cacheWrite);
  const cost = (sumOf(TOKEN_KINDS, (kind) => (usage?.[kind] ?? 0) * prices[kind]) + hourPremium) / 1e6;
  return { cost, isListPriced: !configured };
}

function paidCallOf(entry: Entry, transcript: Transcript, settings: Settings): PaidCall | undefined {
  const message = paidCallIn(entry);
  if (!message) return undefined;
  const time = entryTime(entry);
  const { cost, isListPriced } = costOf(message, settings);
  const model = [message.provider, message.model].filter(Boolean).join('/') || 'unknown';
  const tokens = totalTokensOf(message.usage);
  return { message, owner: ownerOf(transcript), time, day: localDay(time), model, tokens, cost, isListPriced };
}

const callsOnce = (): Originals<PaidCall> => new Originals(({ tokens }) => `${tokens}`);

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
  for await (const { transcript, lines } of sift(await everyTranscript(installation, sifting), sieve, sifting)) {
    for (const { entry, damage } of lines) {
      if (!entry) {
        sifting.onSkipped(`${transcript.file}: a line ${damage}`);
        continue;
      }
      if (withStarters) turns.set(transcript, turnAfter(turns.get(transcript), entry, spotOfEntry(entry), profile));
      originals.noteHeader(transcript, entry);
      const paid = paidCallOf(entry, transcript, config.settings);
      if (paid) paid.startedBy = turns.get(transcript)?.startedBy;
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
      await this.readEnd(transcript, config.settings).catch(() => {
        // The doctor says what is wrong with it.
        this.isPartial = true;
      });
      await breathe(signal);
    }
    return this.dollars === undefined ? undefined : { dollars: this.dollars, isPartial: this.isPartial };
  }

  private async readEnd(transcript: Transcript, settings: Settings): Promise<void> {
    if (localDay((transcript.changedAt?.() ?? Date.now()) + DAY) < this.day) return;
    const name = transcript.file + transcript.sessionId;
    const known = this.read.get(name);
    let oldEntries = 0;
    let newest: string | undefined;
    walk: for await (const lines of transcript.backward()) {
      for (const { entry, position, text } of lines) {
        if (!entry) continue;
        const place = `${position} ${text.length} ${entry.id}`;
        newest ??= place;
        if (place === known || (localDay(entryTime(entry)) < this.day && ++oldEntries >= OLD_ENTRIES_TO_STOP))
          break walk;
        const call = paidCallOf(entry, transcript, settings);
        if (call?.day !== this.day) continue;
        await readHeader(this.calls, transcript);
        if (this.calls.isRepeat(entry, transcript, `${call.tokens}`)) continue;
        if (call.cost === undefined) this.isPartial = true;
        else this.dollars = (this.dollars ?? 0) + call.cost;
      }
      await breathe();
    }
    if (newest) this.read.set(name, newest);
  }
}
