import type { Entry } from '../../model/entry.ts';
import { distinctId, type Peer } from '../identity-links.ts';
import type { Profile } from '../profiles/profile.ts';
import { isHuman, type Utterance } from './speakers.ts';
import { type Spot, startsTurn, type Turn } from './turn.ts';

const MOST_NAMES = 8;
const MOST_UNNAMED_TURNS = 200;

export interface SeenSender extends Peer {
  names: string[];
  turns: number;
  first?: Spot;
  /** How the sender is known, where the transcript does not say. */
  inferredFrom?: string;
}

/** Who wrote in a transcript since its last reset. */
export interface Senders {
  senders: SeenSender[];
  /** Those who wrote before a reset. Their names still tell whether a link is right. */
  formerSenders?: SeenSender[];
  /** People's latest turns that name no sender. */
  unnamedTurns: Spot[];
}

export class SenderTally {
  private readonly senders = new Map<string, SeenSender>();
  /** Senders known from more than an envelope that may have been pasted. */
  private readonly certain = new Set<string>();
  private formerSenders?: SeenSender[];
  private unnamedTurns: Spot[] = [];
  private hasBareTurns = false;
  /** Who spoke in a turn can turn out otherwise until it ends, so it is counted late, and once. */
  private latest?: Turn;
  private counted?: Spot;

  constructor(
    private readonly profile: Profile,
    private readonly onPersonsTurn?: (turn: Turn) => void,
  ) {}

  /** `turn` is the one that is under way after `entry`. */
  add(entry: Entry, turn: Turn | undefined): void {
    if (startsTurn(entry) || entry.type === 'reset') this.countLatest();
    if (startsTurn(entry) || turn?.spot === this.latest?.spot) this.latest = turn;
    // An idle reset keeps the last messages, so those who come after it still meet those before.
    if (entry.type === 'reset' && entry.firstKeptEntryId === undefined) this.startAfresh();
  }

  result(): Senders {
    this.countLatest();
    return { senders: this.believed(), formerSenders: this.formerSenders, unnamedTurns: [...this.unnamedTurns] };
  }

  private believed(): SeenSender[] {
    return [...this.senders].filter(([id]) => !this.hasBareTurns || this.certain.has(id)).map(([, sender]) => sender);
  }

  private startAfresh(): void {
    const former = [...(this.formerSenders ?? []), ...this.believed()];
    this.formerSenders = [...new Map(former.map((sender) => [distinctId(sender), sender])).values()];
    this.unnamedTurns = [];
    this.hasBareTurns = false;
    this.senders.clear();
  }

  private countLatest(): void {
    const turn = this.latest;
    if (turn?.startedBy !== 'person' || turn.spot === this.counted) return;
    this.counted = turn.spot;
    this.onPersonsTurn?.(turn);
    for (const utterance of turn.utterances) if (isHuman(utterance.speaker)) this.count(utterance, turn.spot);
  }

  private isKnownName(name: string | undefined): boolean {
    return name !== undefined && [...this.senders.values()].filter(({ names }) => names.includes(name)).length === 1;
  }

  private count({ speaker, sender, channelInferred, mayBePasted }: Utterance, spot: Spot): void {
    this.hasBareTurns ||= speaker === 'unknown';
    const lacksId = speaker !== 'operator' && sender?.id === undefined && !this.isKnownName(sender?.name);
    if (lacksId && this.unnamedTurns.push(spot) > MOST_UNNAMED_TURNS) this.unnamedTurns.shift();
    if (sender?.id === undefined) return;
    const { id, name, channel } = sender;
    const keepsCase = this.profile.routing.idsKeepCase || undefined;
    const distinct = distinctId({ id, keepsCase });
    const { names = [], turns = 0, first = spot } = this.senders.get(distinct) ?? {};
    if (!mayBePasted) this.certain.add(distinct);
    const allNames = name === undefined || names.includes(name) ? names : [...names, name].slice(-MOST_NAMES);
    this.senders.set(distinct, { id, keepsCase, channel, channelInferred, names: allNames, turns: turns + 1, first });
  }
}
