import type { Entry } from '../../../model/entry.ts';
import { isJump } from '../../../model/jump.ts';
import { isInjected, isSuccessfulCall, type Message, promptTokens } from '../../../model/message.ts';
import { MINUTE } from '../../../model/time.ts';
import { distinctId } from '../../../rules/identity-links.ts';
import type { Profile } from '../../../rules/profiles/profile.ts';
import { isHuman, type Utterance, utterancesOf } from '../../../rules/speaker.ts';
import type { Digest, SeenSender, Spot } from './digest.ts';

const COMPACTION_LOOP = { count: 3, withinMs: 15 * MINUTE };
const MOST_NAMES = 8;
const MOST_UNNAMED_TURNS = 200;

type Facts = Omit<Digest, 'bytes' | 'damaged' | 'unread' | 'orphaned' | 'unpaired' | 'history'>;

/** Notes who spoke and when, the last model call, and bursts of compaction. */
export class ConversationTracker {
  private readonly noted: Omit<Facts, 'senders'> = { unnamedTurns: [] };
  private readonly senders = new Map<string, SeenSender>();
  /** Senders known from more than an envelope that may have been pasted. */
  private readonly certain = new Set<string>();
  private hasBareTurns = false;
  private compactions: number[] = [];
  /** A user message waits for the next entry, which may hold its envelope. */
  private waiting?: { message: Message; spot: Spot };
  /** When a person last spoke or was answered. Heartbeats do not count. */
  private attendedAt?: number;
  private isAttending = false;

  constructor(private readonly profile: Profile) {}

  add(entry: Entry, spot: Spot): void {
    const { noted } = this;
    const { type, message } = entry;
    this.settle(entry);
    noted.startedAt ??= spot.at;
    noted.lastEntryAt = spot.at ?? noted.lastEntryAt;
    if (message?.role === 'user') this.waiting = { message, spot };
    else if (message && entry.appendMode !== 'side') this.addReply(message, spot);
    else if (type === 'compaction') this.addCompaction(spot);
    else if (type === 'reset') this.addReset(entry, spot);
    else if (type === 'leaf' || isJump(entry)) noted.lastCall = undefined;
  }

  facts(): Facts {
    this.settle();
    const senders = this.believedSenders();
    return Object.assign({}, this.noted, { unnamedTurns: [...this.noted.unnamedTurns], senders });
  }

  private believedSenders(): SeenSender[] {
    return [...this.senders].filter(([id]) => !this.hasBareTurns || this.certain.has(id)).map(([, sender]) => sender);
  }

  private addReply(message: Message, spot: Spot): void {
    if (this.isAttending && !isInjected(message)) {
      this.attendedAt = spot.at;
      // A further reply is to a prompt that was not stored, such as a subagent's report.
      this.isAttending = message.stopReason !== 'stop';
    }
    if (!isSuccessfulCall(message)) return;
    const { line, entryId, at } = spot;
    this.noted.lastCall = { line, entryId, at, tokens: promptTokens(message.usage), shrunkSince: false };
  }

  private addCompaction(spot: Spot): void {
    const { noted } = this;
    const { at } = spot;
    noted.lastCall &&= { ...noted.lastCall, shrunkSince: true };
    if (at === undefined) return;
    this.compactions = [...this.compactions.filter((time) => Math.abs(at - time) <= COMPACTION_LOOP.withinMs), at];
    const { length: count, 0: first = at } = this.compactions;
    if (count >= COMPACTION_LOOP.count) noted.compactionRun = { ...spot, count, spanMs: at - first };
  }

  private addReset({ firstKeptEntryId }: Entry, { at }: Spot): void {
    const forgotten = { lastCall: undefined, lastHumanTurn: undefined, longestPause: undefined };
    Object.assign(this.noted, forgotten, { startedAt: at });
    this.attendedAt = undefined;
    // An idle reset keeps the last messages, so those who come after it still meet those before.
    if (firstKeptEntryId !== undefined) return;
    const former = [...(this.noted.formerSenders ?? []), ...this.believedSenders()];
    this.noted.formerSenders = [...new Map(former.map((sender) => [distinctId(sender), sender])).values()];
    this.noted.unnamedTurns = [];
    this.hasBareTurns = false;
    this.senders.clear();
  }

  private settle(next?: Entry): void {
    if (!this.waiting) return;
    const { message, spot } = this.waiting;
    this.waiting = undefined;
    const said = utterancesOf(message, next, this.profile).filter(({ speaker }) => isHuman(speaker));
    this.isAttending = said.length > 0;
    if (this.isAttending) this.addHumanTurn(spot);
    for (const utterance of said) this.addSender(utterance, spot);
  }

  private addHumanTurn(spot: Spot): void {
    const { noted } = this;
    // A thread's transcript begins with a copy of its parent's older turns.
    if (spot.at === undefined || spot.at < (noted.startedAt ?? 0)) return;
    const ms = spot.at - Math.max(this.attendedAt ?? spot.at, noted.startedAt ?? 0);
    if (ms > (noted.longestPause?.ms ?? 0)) noted.longestPause = { line: spot.line, entryId: spot.entryId, ms };
    noted.lastHumanTurn = spot;
    this.attendedAt = spot.at;
  }

  private isKnownName(name: string | undefined): boolean {
    return name !== undefined && [...this.senders.values()].filter(({ names }) => names.includes(name)).length === 1;
  }

  private addSender({ speaker, sender, channelInferred, mayBePasted }: Utterance, spot: Spot): void {
    const { unnamedTurns } = this.noted;
    this.hasBareTurns ||= speaker === 'unknown';
    const lacksId = speaker !== 'operator' && sender?.id === undefined && !this.isKnownName(sender?.name);
    if (lacksId && unnamedTurns.push(spot) > MOST_UNNAMED_TURNS) unnamedTurns.shift();
    if (sender?.id === undefined) return;
    const { id, name, channel } = sender;
    const keepsCase = this.profile.routing.idsKeepCase || undefined;
    const distinct = distinctId({ id, keepsCase });
    const { names = [], turns = 0, first = spot } = this.senders.get(distinct) ?? {};
    if (!mayBePasted) this.certain.add(distinct);
    const isNewName = name !== undefined && !names.includes(name);
    this.senders.set(distinct, {
      id,
      keepsCase,
      channel,
      channelInferred,
      names: isNewName ? [...names, name].slice(-MOST_NAMES) : names,
      turns: turns + 1,
      first,
    });
  }
}
