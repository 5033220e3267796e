import type { Entry } from '../../../model/entry.ts';
import { isFailedCall, isInjected, type Message, toolCallsOf } from '../../../model/message.ts';
import { type Digest, type Spot, type Tally, type ToolFault, tallied } from './digest.ts';
import { type BranchHistory, historyAfter, historyFacts, NO_HISTORY } from './history.ts';

/** Nearly every parent is the entry before, so few ids are kept, and a parent further back is looked up afterwards. */
const RECENT_ENTRIES = 500;
/** Histories that are kept longer outlive a garbage collection, which makes a scan half as slow again. */
const KEPT_HISTORIES = 32;
const MOST_OPEN_QUESTIONS = 1000;

interface Call {
  id: string;
  tool: string;
  spot: Spot;
  answered: boolean;
}

/** The calls of the latest reply on an entry's branch. Undefined behind a gap, where they cannot be known. */
type Round = readonly Call[] | undefined;

const NO_CALLS: Round = [];

/** A branch, as it is after one of its entries. */
interface Tip {
  round: Round;
  history: BranchHistory;
  /** The history lacks its earlier part. */
  isPartial: boolean;
}

const ROOT: Tip = { round: NO_CALLS, history: NO_HISTORY, isPartial: false };
const BEHIND_GAP: Tip = { round: undefined, history: NO_HISTORY, isPartial: true };

/** Follows parent links, pairs tool calls with results and keeps the history of every branch, in constant memory. */
export class TreeTracker {
  /** Parents that were not among the recent entries, by id. */
  readonly unmet = new Map<string, NonNullable<Digest['orphaned']>['first']>();
  private recent = new Map<string, Tip>();
  private older = new Map<string, Tip>();
  private previous = ROOT;
  private readonly latest: Tip[] = [];
  private isFirst = true;
  private readonly passed = new Set<Call>();
  private strays?: Tally<ToolFault>;

  /** Whether every entry so far is still remembered, so that an unmet parent is certainly missing. */
  get remembersAll(): boolean {
    return this.older.size === 0;
  }

  /** Whether the active branch starts from an entry whose history was no longer at hand. */
  get lacksHistory(): boolean {
    return this.previous.isPartial;
  }

  restoreHistory(history: BranchHistory): void {
    Object.assign(this.previous, { history, isPartial: false });
  }

  add(entry: Entry, spot: Spot): void {
    const { type, id, appendMode, appendParentId } = entry;
    const tip = this.tipAfter(entry, spot);
    if (appendMode !== 'side' || type === 'leaf') this.previous = tip;
    else Object.assign(tip, { history: this.previous.history, isPartial: this.previous.isPartial });
    if (type !== 'leaf' && this.latest.push(tip) > KEPT_HISTORIES) this.forgetOldest();
    this.isFirst &&= type === 'session';
    if (id === undefined) return;
    if (this.unmet.size > 0) this.unmet.delete(id);
    if (this.recent.size >= RECENT_ENTRIES) [this.older, this.recent] = [this.recent, new Map()];
    this.recent.set(id, tip);
    if (type === 'leaf' && appendParentId && this.tipOf(appendParentId)) this.recent.set(appendParentId, tip);
  }

  faults(): Pick<Digest, 'orphaned' | 'unpaired' | 'history'> {
    const [orphan] = this.unmet.values();
    const [call] = this.passed.values();
    const first: ToolFault | undefined = call ? { ...call.spot, tool: call.tool, lacks: 'result' } : this.strays?.first;
    return {
      history: historyFacts(this.previous.history),
      orphaned: orphan && { first: orphan, count: this.unmet.size },
      unpaired: first && { first, count: this.passed.size + (this.strays?.count ?? 0) },
    };
  }

  private tipAfter(entry: Entry, spot: Spot): Tip {
    const { type, parentId, targetId, message } = entry;
    const parent = parentId === undefined ? this.previous : parentId ? this.parentOf(parentId, spot) : ROOT;
    // What follows a leaf continues from its target, and what follows a reset from nothing.
    if (type === 'leaf')
      return targetId ? (this.tipOf(targetId) ?? { ...BEHIND_GAP }) : targetId === null ? ROOT : { ...parent };
    const round = message ? this.afterMessage(message, parent.round, spot) : type === 'reset' ? NO_CALLS : parent.round;
    return {
      round,
      history: historyAfter(parent.history, entry, spot),
      isPartial: parent.isPartial && type !== 'reset',
    };
  }

  private forgetOldest(): void {
    const tip = this.latest.shift();
    if (!tip || tip === this.previous) return;
    tip.history = NO_HISTORY;
    tip.isPartial = true;
  }

  private tipOf(id: string): Tip | undefined {
    return this.recent.get(id) ?? this.older.get(id);
  }

  private parentOf(parentId: string, spot: Spot): Tip {
    const tip = this.tipOf(parentId);
    if (!tip && this.unmet.size < MOST_OPEN_QUESTIONS && !this.unmet.has(parentId)) {
      this.unmet.set(parentId, { ...spot, parentId, isFirst: this.isFirst && spot.line <= 2 });
    }
    return tip ?? BEHIND_GAP;
  }

  private afterMessage(message: Message, round: Round, spot: Spot): Round {
    if (message.role === 'toolResult') {
      this.answer(message, round, spot);
      return round;
    }
    // A copy of something that a tool sent is stored between the call and its result.
    if (message.role !== 'user' && (message.role !== 'assistant' || isInjected(message))) return round;
    for (const call of round ?? []) {
      if (!call.answered && this.passed.size < MOST_OPEN_QUESTIONS) this.passed.add(call);
    }
    if (message.role === 'user') return NO_CALLS;
    // The calls of a reply that broke off are never run, and never sent to the model again.
    const answered = isFailedCall(message);
    const calls = toolCallsOf(message);
    if (calls.length === 0) return NO_CALLS;
    return calls.map(({ id = '', name = 'a tool' }) => ({ id, tool: name, spot, answered }));
  }

  private answer({ toolCallId = '', toolName = 'a tool' }: Message, round: Round, spot: Spot): void {
    const isAnswered = ({ id }: Call): boolean => id === toolCallId;
    // Some providers number their calls anew in each reply, so a late result is looked for only second.
    const calls = round?.some(isAnswered) ? round.filter(isAnswered) : [...this.passed].filter(isAnswered).slice(-1);
    for (const call of calls) {
      call.answered = true;
      this.passed.delete(call);
    }
    if (round && calls.length === 0) {
      this.strays = tallied<ToolFault>(this.strays, { ...spot, tool: toolName, lacks: 'call' });
    }
  }
}
