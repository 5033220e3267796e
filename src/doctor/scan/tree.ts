import type { Entry } from '../../model/entry.ts';
import { t } from '../../model/language.ts';
import { type Message, toolCallsOf } from '../../model/message.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { isCall, isFailedCall, isModelReply } from '../../rules/turns/calls.ts';
import type { Spot, Turn } from '../../rules/turns/turn.ts';
import type { Digest, ToolFault } from './digest.ts';
import { type BranchHistory, historyAfter, historyFacts, NO_HISTORY } from './history.ts';

/** Nearly every parent is the entry before, so few ids are kept, and a parent further back is looked up afterwards. */
const RECENT_ENTRIES = 500;
/** Histories that are kept longer outlive a garbage collection, which makes a scan half as slow again. */
const KEPT_HISTORIES = 32;
const MOST_OPEN_QUESTIONS = 1000;

interface ToolCall {
  id: string;
  tool: string;
  spot: Spot;
  answered: boolean;
}

/** The calls of the latest reply on an entry's branch. Undefined behind a gap, where they cannot be known. */
type Round = readonly ToolCall[] | undefined;

const NO_CALLS: readonly ToolCall[] = [];

/** A branch's calls without a result and results without a call, the latest first. A late result can still answer one. */
interface Faults {
  fault: ToolFault;
  call?: ToolCall;
  count: number;
  earlier?: Faults;
}

const withFault = (earlier: Faults | undefined, fault: ToolFault, call?: ToolCall): Faults | undefined =>
  (earlier?.count ?? 0) >= MOST_OPEN_QUESTIONS ? earlier : { fault, call, count: (earlier?.count ?? 0) + 1, earlier };

function* listOf(faults: Faults | undefined): Generator<Faults> {
  for (let one = faults; one; one = one.earlier) if (!one.call?.answered) yield one;
}

/** A branch, as it is after one of its entries. */
interface Tip {
  round: Round;
  faults?: Faults;
  /** How many of the faults came before the latest successful call or reset. */
  survived: number;
  history: BranchHistory;
  /** The history lacks its earlier part. */
  isPartial: boolean;
}

const ROOT: Tip = { round: NO_CALLS, survived: 0, history: NO_HISTORY, isPartial: false };

/** Follows parent links, pairs tool calls with results and keeps the history of every branch, in constant memory. */
export class TreeTracker {
  /** Parents that were not among the recent entries, by id. */
  readonly unmet = new Map<string, NonNullable<Digest['orphaned']>['first']>();
  private recent = new Map<string, Tip>();
  private older = new Map<string, Tip>();
  private previous = ROOT;
  private readonly latest: Tip[] = [];
  private isFirst = true;

  constructor(private readonly profile: Profile) {}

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

  /** Returns the turn that is under way on the entry's branch. */
  add(entry: Entry, spot: Spot): Turn | undefined {
    const { type, id, appendMode, appendParentId } = entry;
    const tip = this.tipAfter(entry, spot);
    const { turn } = tip.history;
    if (appendMode !== 'side' || type === 'leaf') this.previous = tip;
    else Object.assign(tip, { history: this.previous.history, isPartial: this.previous.isPartial });
    if (type !== 'leaf' && this.latest.push(tip) > KEPT_HISTORIES) this.forgetOldest();
    this.isFirst &&= type === 'session';
    if (id === undefined) return turn;
    if (this.unmet.size > 0) this.unmet.delete(id);
    if (this.recent.size >= RECENT_ENTRIES) [this.older, this.recent] = [this.recent, new Map()];
    this.recent.set(id, tip);
    if (type === 'leaf' && appendParentId && this.tipOf(appendParentId)) this.recent.set(appendParentId, tip);
    return turn;
  }

  faults(): Pick<Digest, 'orphaned' | 'unpaired' | 'history'> {
    const [orphan] = this.unmet.values();
    const all = [...listOf(this.previous.faults)];
    const open = all.filter(({ count }) => count > this.previous.survived);
    const told = open.length > 0 ? open : all;
    const first = (told.findLast(({ call }) => call) ?? told.at(-1))?.fault;
    return {
      history: historyFacts(this.previous.history),
      orphaned: orphan && { first: orphan, count: this.unmet.size },
      unpaired: first && { first: { ...first, isSurvived: open.length === 0 }, count: told.length },
    };
  }

  private tipAfter(entry: Entry, spot: Spot): Tip {
    const { type, parentId, targetId, message } = entry;
    const parent = parentId === undefined ? this.previous : parentId ? this.parentOf(parentId, spot) : ROOT;
    // What follows a leaf continues from its target, and what follows a reset from nothing.
    if (type === 'leaf')
      return targetId ? (this.tipOf(targetId) ?? this.behindGap()) : targetId === null ? ROOT : { ...parent };
    const round = message ? roundAfter(message, parent.round, spot) : type === 'reset' ? NO_CALLS : parent.round;
    const faults = message ? faultsAfter(message, parent, spot) : parent.faults;
    const survives = type === 'reset' || isModelReply(message);
    return {
      round,
      faults,
      survived: survives ? (faults?.count ?? 0) : parent.survived,
      history: historyAfter(parent.history, entry, spot, this.profile),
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
      this.unmet.set(parentId, { ...spot, parentId, isFirst: this.isFirst && (spot.line ?? 0) <= 2 });
    }
    return tip ?? this.behindGap();
  }

  /** Which faults lie behind it is not known, so none that was met is dropped. */
  private behindGap(): Tip {
    const { faults, survived } = this.previous;
    return { round: undefined, faults, survived, history: NO_HISTORY, isPartial: true };
  }
}

// A copy of something that a tool sent is stored between the call and its result.
const movesOn = (message: Message): boolean => message.role === 'user' || isCall(message);

function roundAfter(message: Message, round: Round, spot: Spot): Round {
  if (!movesOn(message)) return round;
  const calls = message.role === 'user' ? [] : toolCallsOf(message);
  if (calls.length === 0) return NO_CALLS;
  // The calls of a reply that broke off are never run, and never sent to the model again.
  const answered = isFailedCall(message);
  return calls.map(({ id = '', name = t`a tool` }) => ({ id, tool: name, spot, answered }));
}

/** Marks the call that a result answers. */
function faultsAfter(message: Message, { round, faults }: Tip, spot: Spot): Faults | undefined {
  if (movesOn(message)) {
    let all = faults;
    for (const call of round ?? NO_CALLS)
      if (!call.answered) all = withFault(all, { ...call.spot, tool: call.tool, lacks: 'result' }, call);
    return all;
  }
  if (message.role !== 'toolResult') return faults;
  const { toolCallId = '', toolName = t`a tool` } = message;
  const isAnswered = (call: ToolCall | undefined): call is ToolCall => call?.id === toolCallId;
  // Some providers number their calls anew in each reply, so a late result is looked for only second.
  const calls = round?.some(isAnswered)
    ? round.filter(isAnswered)
    : [...listOf(faults)]
        .map(({ call }) => call)
        .filter(isAnswered)
        .slice(0, 1);
  for (const call of calls) call.answered = true;
  return round && calls.length === 0 ? withFault(faults, { ...spot, tool: toolName, lacks: 'call' }) : faults;
}
