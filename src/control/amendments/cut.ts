import { LAST_GOOD } from '../../model/cure.ts';
import type { Entry } from '../../model/entry.ts';
import { NotFound } from '../../model/errors.ts';
import { excerpt } from '../../model/excerpt.ts';
import { t } from '../../model/language.ts';
import { textOf } from '../../model/message.ts';
import { counted } from '../../model/numbers.ts';
import type { Transcript } from '../../model/source.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { isBoundary } from '../../rules/request/window.ts';
import { isCall, isFinalReply } from '../../rules/turns/calls.ts';
import { utterancesOf } from '../../rules/turns/speakers.ts';
import { startsTurn } from '../../rules/turns/turn.ts';
import { walkBranch } from '../../storage/branch.ts';

const QUOTED = { messages: 3, chars: 70 };

export interface Placed {
  entry: Entry;
  position: number;
}

/** Where a branch is parted. */
export interface Cut {
  /** The newest entry that stays, unless none does. */
  kept?: Placed;
  /** The oldest entry that leaves, unless none does. */
  first?: Placed;
  leaving: Leaving;
}

/** What leaves the conversation, in constant memory. It is told newest first. */
export class Leaving {
  messages = 0;
  turns = 0;
  hasReset = false;
  private readonly latest: string[] = [];

  constructor(private readonly profile: Profile) {}

  add({ type, message }: Entry): void {
    this.hasReset ||= type === 'reset';
    if (message) this.messages++;
    if (message?.role !== 'user' || ++this.turns > QUOTED.messages) return;
    const said =
      utterancesOf(message, undefined, this.profile)
        .map(({ text }) => text)
        .join(' ') || textOf(message.content);
    this.latest.unshift(`"${excerpt(said, QUOTED.chars)}"`);
  }

  quotes(): string {
    return `${this.turns > this.latest.length ? '…, ' : ''}${this.latest.join(', ')}`;
  }

  /** `4 messages in 2 turns: "…", "…"` */
  toString(): string {
    return `${counted(this.messages, 'message')}${this.turns > 0 ? t` in ${counted(this.turns, 'turn')}: ${this.quotes()}` : ''}`;
  }
}

export async function* entriesOf(transcript: Transcript, profile: Profile, from?: string): AsyncGenerator<Placed> {
  for await (const { entry, position } of walkBranch(transcript, profile, { from }))
    if (entry) yield { entry, position };
}

/** Parts the branch in front of the entry at `position`, or behind its end. */
export async function cutBefore(transcript: Transcript, profile: Profile, position = Infinity): Promise<Cut> {
  const cut: Cut = { leaving: new Leaving(profile) };
  for await (const placed of entriesOf(transcript, profile)) {
    if (placed.position < position) return { ...cut, kept: placed };
    cut.first = placed;
    cut.leaving.add(placed.entry);
  }
  return cut;
}

/**
 * The cut that ends the conversation at an entry. It falls only in front of a person's message, a model's call or a
 * boundary, so that a tool call keeps its results.
 */
export async function cutAfter(
  transcript: Transcript,
  profile: Profile,
  { to, wholeTurn }: { to: string; wholeTurn?: boolean },
): Promise<Cut> {
  const isLastGood = to === LAST_GOOD;
  const mayLeaveFirst = (entry: Entry): boolean =>
    startsTurn(entry) || (!isLastGood && (isBoundary(entry) || (!wholeTurn && isCall(entry.message))));
  let position: number | undefined;
  for await (const placed of entriesOf(transcript, profile)) {
    const { entry } = placed;
    // What lies before a reset is no part of this conversation.
    if (isLastGood ? isFinalReply(entry.message) || entry.type === 'reset' : entry.id === to)
      return cutBefore(transcript, profile, position);
    if (mayLeaveFirst(entry)) position = placed.position;
  }
  if (isLastGood) return cutBefore(transcript, profile, position);
  const hint = t`"clawscope session history SESSION --json" shows the ids. Or pass --to ${LAST_GOOD}.`;
  throw new NotFound('entry-not-found', t`The conversation has no entry "${to}".`, hint);
}

/** The cut in front of the message that starts the turn at or before `position`. */
export async function cutAtTurn(transcript: Transcript, profile: Profile, position: number): Promise<Cut | undefined> {
  for await (const placed of entriesOf(transcript, profile)) {
    if (placed.position <= position && startsTurn(placed.entry)) return cutBefore(transcript, profile, placed.position);
  }
  return undefined;
}

export const whatLeaves = ({ leaving }: Pick<Cut, 'leaving'>): string => t`These leave the conversation: ${leaving}.`;

export const whatWasSaidSince = ({ leaving }: Pick<Cut, 'leaving'>): string =>
  leaving.messages > 0
    ? t`Said since: ${leaving}. That leaves the conversation, and stays on disk and in search.`
    : t`Nothing was said since.`;

export const STAYS_ON_DISK = t`Nothing is deleted: search still finds it, and undo brings it back.`;
