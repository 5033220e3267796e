import type { Entry } from '../../model/entry.ts';
import { isJump } from '../../model/jump.ts';
import { promptTokens } from '../../model/message.ts';
import { MINUTE } from '../../model/time.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { isSuccessfulCall } from '../../rules/turns/calls.ts';
import { Growth, mayAlarm } from '../../rules/turns/growth.ts';
import { type Senders, SenderTally } from '../../rules/turns/senders.ts';
import type { Spot, Turn } from '../../rules/turns/turn.ts';
import type { Digest } from './digest.ts';

const COMPACTION_LOOP = { count: 3, withinMs: 15 * MINUTE };

type Noted = Pick<
  Digest,
  'startedAt' | 'lastEntryAt' | 'lastCall' | 'compactionRun' | 'lastHumanTurn' | 'longestPause' | 'sizeChange'
>;

const isOdd = (turn: Turn | undefined, next?: Turn): boolean =>
  turn !== undefined &&
  (turn.startedBy !== 'person' ||
    turn.ending !== 'answered' ||
    turn.lastFailure !== undefined ||
    turn.spot.at === next?.spot.at);

/** Notes who spoke and when, the last model call, and bursts of compaction. */
export class ConversationTracker {
  private readonly noted: Noted = {};
  private readonly senders: SenderTally;
  private readonly growth = new Growth();
  private compactions: number[] = [];
  /** When a person last spoke or was answered. Heartbeats do not count. */
  private attendedAt?: number;
  private turn?: Turn;
  private oddTurnAt?: number;

  constructor(profile: Profile) {
    this.senders = new SenderTally(profile, (turn) => this.addPersonsTurn(turn));
  }

  add(entry: Entry, spot: Spot, bytes: number, turn: Turn | undefined): void {
    const { noted } = this;
    const { type, message } = entry;
    this.senders.add(entry, turn);
    const change = this.growth.add(entry, spot, bytes, turn);
    if (change && mayAlarm(change)) noted.sizeChange = change;
    else if (type === 'compaction' || type === 'reset' || type === 'leaf' || isJump(entry))
      noted.sizeChange = undefined;
    if (turn?.spot !== this.turn?.spot)
      this.oddTurnAt = isOdd(this.turn, turn) ? (this.turn?.spot.at ?? spot.at) : this.oddTurnAt;
    if (message?.model === 'delivery-mirror') this.oddTurnAt = spot.at;
    this.turn = turn;
    noted.startedAt ??= spot.at;
    noted.lastEntryAt = spot.at ?? noted.lastEntryAt;
    if (message && entry.appendMode !== 'side' && isSuccessfulCall(message)) {
      const { line, entryId, at } = spot;
      noted.lastCall = { line, entryId, at, tokens: promptTokens(message.usage), shrunkSince: false };
    } else if (type === 'compaction') this.addCompaction(spot);
    else if (type === 'leaf' || isJump(entry)) noted.lastCall = undefined;
    else if (type === 'reset') {
      Object.assign(noted, {
        lastCall: undefined,
        lastHumanTurn: undefined,
        longestPause: undefined,
        startedAt: spot.at,
      });
      this.attendedAt = undefined;
    }
  }

  facts(): Noted & Senders & Pick<Digest, 'oddTurnAt'> {
    const oddTurnAt = isOdd(this.turn) ? this.noted.lastEntryAt : this.oddTurnAt;
    return Object.assign(this.senders.result(), this.noted, { oddTurnAt });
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

  private addPersonsTurn({ spot, lastCall }: Turn): void {
    const { noted } = this;
    // A thread's transcript begins with a copy of its parent's older turns.
    if (spot.at === undefined || spot.at < (noted.startedAt ?? 0)) return;
    const ms = spot.at - Math.max(this.attendedAt ?? spot.at, noted.startedAt ?? 0);
    if (ms > (noted.longestPause?.ms ?? 0)) noted.longestPause = { ...spot, ms };
    noted.lastHumanTurn = spot;
    this.attendedAt = lastCall?.spot.at ?? spot.at;
  }
}
