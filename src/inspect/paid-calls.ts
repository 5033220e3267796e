import type { Settings } from '../config/schema.ts';
import { type Entry, entryTime } from '../model/entry.ts';
import { fold } from '../model/lenient.ts';
import { isFailedCall, isInjected, type Message } from '../model/message.ts';
import { sumOf } from '../model/numbers.ts';
import { sideCallOf } from '../model/side-call.ts';
import type { Transcript } from '../model/source.ts';
import { MINUTE } from '../model/time.ts';
import { configuredPrices, listedPrices } from '../rules/model.ts';
import { CACHE_PRICE_FACTORS } from '../rules/models/cache.ts';
import { type Speaker, utterancesOf } from '../rules/speaker.ts';
import { type Installation, requireFiles } from '../storage/installation.ts';
import { Originals, ownerOf } from './copies.ts';
import { everyTranscript, type Sifting, sift } from './transcripts.ts';

export const TOKEN_KINDS = ['input', 'output', 'cacheRead', 'cacheWrite'] as const;
export const UNDATED = 'undated';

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
  speaker?: Speaker;
}

export function localDay(time: number | undefined): string {
  if (time === undefined) return UNDATED;
  return new Date(time - new Date(time).getTimezoneOffset() * MINUTE).toJSON()?.slice(0, 10) ?? UNDATED;
}

const totalTokensOf = ({ usage }: Message): number => sumOf(TOKEN_KINDS, (kind) => usage?.[kind] ?? 0);

/** As recorded with the call, or else at the config's prices, or else at the table's. */
export function costOf(call: Message, settings: Settings): Pick<PaidCall, 'cost' | 'isListPriced'> {
  const { usage, provider, model = '' } = call;
  const recorded = usage?.cost?.total || sumOf(TOKEN_KINDS, (kind) => usage?.cost?.[kind] ?? 0);
  if (recorded > 0) return { cost: recorded, isListPriced: false };
  const configured = configuredPrices(settings, fold(provider), model);
  const prices = configured ?? listedPrices(settings, fold(provider), model);
  if (!prices || totalTokensOf(call) === 0) return { isListPriced: false };
  const hourTokens = typeof usage?.cacheWrite1h === 'number' ? usage.cacheWrite1h : 0;
  const hourPremium = hourTokens * (prices.input * CACHE_PRICE_FACTORS.hourWrite - prices.cacheWrite);
  const cost = (sumOf(TOKEN_KINDS, (kind) => (usage?.[kind] ?? 0) * prices[kind]) + hourPremium) / 1e6;
  return { cost, isListPriced: !configured };
}

/** The model call that an entry records. One that succeeded without any tokens did not have its usage reported. */
export function paidCallIn(entry: Entry): Message | undefined {
  const call = entry.message ?? sideCallOf(entry);
  if (call?.role !== 'assistant' || isInjected(call)) return undefined;
  return totalTokensOf(call) > 0 || (call.usage && !isFailedCall(call)) ? call : undefined;
}

/** Every recorded model call once, in archives and on abandoned branches too. Speakers take longer to read. */
export async function forEachPaidCall(
  installation: Installation,
  { withSpeakers = false, ...sifting }: Sifting & { withSpeakers?: boolean },
  take: (call: PaidCall) => void,
): Promise<void> {
  requireFiles(installation);
  const sieve = withSpeakers
    ? /"usage" ?:|"type" ?: ?"session"|"role" ?: ?"user"/g
    : /"usage" ?:|"type" ?: ?"session"/g;
  const originals = new Originals<PaidCall>(({ tokens }) => `${tokens}`);
  const speakers = new Map<Transcript, Speaker | undefined>();
  for await (const { transcript, lines } of sift(await everyTranscript(installation, sifting), sieve, sifting)) {
    for (const { entry, damage } of lines) {
      if (!entry) sifting.onSkipped(`${transcript.file}: a line ${damage}`);
      if (withSpeakers && entry?.message?.role === 'user')
        speakers.set(transcript, utterancesOf(entry.message, undefined, installation.profile).at(-1)?.speaker);
      originals.noteHeader(transcript, entry);
      const message = entry && paidCallIn(entry);
      if (!message) continue;
      const time = entryTime(entry);
      const { cost, isListPriced } = costOf(message, installation.config.settings);
      const model = [message.provider, message.model].filter(Boolean).join('/') || 'unknown';
      const [owner, day, speaker] = [ownerOf(transcript), localDay(time), speakers.get(transcript)];
      const paid = { message, owner, time, day, model, tokens: totalTokensOf(message), cost, isListPriced, speaker };
      const call = originals.admit(entry, transcript, paid);
      if (call) take(call);
    }
  }
  originals.rest().forEach(take);
}
