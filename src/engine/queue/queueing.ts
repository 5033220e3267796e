import { randomUUID } from 'node:crypto';
import {
  type Dropped,
  hasWork,
  type Inbox,
  type Item,
  isMessage,
  type Origin,
  type Outcome,
  outcomeInEnglish,
} from '../../model/inbox.ts';
import { isTranslating, t } from '../../model/language.ts';
import { type Chat, chatAt, chatKey } from '../../model/outbox.ts';
import type { QueueMode } from '../../model/queue.ts';
import type { QueuePolicy } from '../../rules/queue.ts';
import { noteOverflow, overflowText } from '../turn/overflow.ts';

// Every change that an inbox can undergo. Each edits it in place, and is called under its lock.

const REMEMBERED_IDS = 500;

export const newItem = (kind: Item['kind'], text: string, origin: Origin, more: Partial<Item> = {}): Item => ({
  id: randomUUID(),
  kind,
  text,
  origin,
  acceptedAt: Date.now(),
  ...more,
});

export const channelOf = (item: Item | undefined): string | undefined =>
  item?.origin.kind === 'chat' ? item.origin.address.channel : undefined;

/** Where the reply to it goes, if anywhere. */
export const chatOf = ({ origin, replyTo }: Item): Chat | undefined =>
  origin.kind === 'chat' ? chatAt(origin.address) : replyTo;

export const itemsOf = ({ turn, waiting }: Inbox): Item[] => [...(turn?.items ?? []), ...waiting];

/** Whoever waits may be a script, or someone who reads the same language as this process. */
function inBothLanguages(outcome: Outcome): { outcome: Outcome; translated?: Outcome } {
  return isTranslating() ? { outcome: outcomeInEnglish(outcome), translated: outcome } : { outcome };
}

function settle(inbox: Inbox, items: readonly Item[], outcome: Outcome): void {
  for (const item of items) {
    if (item.awaitedBy !== undefined)
      inbox.outcomes.push({
        id: item.id,
        pid: item.awaitedBy,
        pidSpace: item.awaitedIn,
        at: Date.now(),
        ...inBothLanguages(outcome),
      });
    item.awaitedBy = undefined;
  }
}

/** The chats whose messages are in it. */
export const chatsIn = (inbox: Inbox): Chat[] =>
  itemsOf(inbox).flatMap(({ origin }) => (origin.kind === 'chat' ? chatAt(origin.address) : []));

function drop(inbox: Inbox, items: Item[], note: string): Dropped[] {
  inbox.waiting = inbox.waiting.filter((item) => !items.includes(item));
  settle(inbox, items, { status: 'dropped', note });
  const dropped = items.map((item) => ({ item, note }));
  inbox.justDropped = [...(inbox.justDropped ?? []), ...dropped];
  return dropped;
}

/** Whether this id came before. It is remembered either way. */
export function isRepeat(inbox: Inbox, messageId: string): boolean {
  if (inbox.seen.includes(messageId)) return true;
  inbox.seen = [...inbox.seen, messageId].slice(-REMEMBERED_IDS);
  return false;
}

function enforceCap(inbox: Inbox, { cap, drop: policy }: QueuePolicy): Dropped[] {
  const messages = inbox.waiting.filter(isMessage);
  if (messages.length <= cap) return [];
  const excess = policy === 'new' ? messages.slice(-1) : messages.slice(0, -cap);
  inbox.dropped += excess.length;
  if (policy === 'summarize') inbox.overflow = excess.reduce(noteOverflow, inbox.overflow);
  return drop(inbox, excess, t`Dropped: the queue was full (cap ${cap}, drop ${policy}).`);
}

function interrupt(inbox: Inbox): Dropped[] {
  if (inbox.turn && isMessage(inbox.turn.items[0])) inbox.turn.stop = true;
  inbox.drainsAt = undefined;
  return drop(inbox, inbox.waiting.filter(isMessage), t`Dropped: a newer message interrupted it.`);
}

/** Takes an item in, and returns the messages that were dropped for it, which may be itself. */
export function admit(inbox: Inbox, item: Item, policy: QueuePolicy): Dropped[] {
  if (!hasWork(inbox)) {
    Object.assign(inbox, { turn: { items: [item] }, dropped: 0, drainsAt: undefined });
    return [];
  }
  if (!isMessage(item)) {
    inbox.waiting.push(item);
    return [];
  }
  // With no message ahead of it, as in "/new hello", there is no burst to wait out or to steer.
  if (!itemsOf(inbox).some(isMessage)) {
    Object.assign(inbox, { waiting: [...inbox.waiting, item], drainsAt: undefined });
    return [];
  }
  const { mode, debounceMs } = policy;
  const interrupted = mode === 'interrupt' ? interrupt(inbox) : [];
  const steers = (mode === 'steer' || mode === 'steer-backlog') && item.origin.kind !== 'cron';
  inbox.waiting.push({ ...item, steers: steers ? mode : undefined });
  const dropped = enforceCap(inbox, policy);
  if (mode !== 'interrupt' && !dropped.some((one) => one.item.id === item.id))
    inbox.drainsAt = item.acceptedAt + debounceMs;
  return [...interrupted, ...dropped];
}

/** Stops the running turn, and puts `items` in front of whatever waits. */
export function cutIn(inbox: Inbox, items: Item[]): void {
  if (inbox.turn) inbox.turn.stop = true;
  inbox.waiting.unshift(...items);
}

/** Stops the running turn and drops the waiting messages, which it returns. */
export function stopAll(inbox: Inbox): Dropped[] {
  if (inbox.turn) inbox.turn.stop = true;
  inbox.overflow = undefined;
  return drop(inbox, inbox.waiting.filter(isMessage), t`Dropped: the session was stopped.`);
}

export const isHandedOnBy = (key: string, { origin }: Item): boolean =>
  origin.kind === 'agent' && (origin.via ?? [origin.sessionKey]).includes(key);

/** Like `stopAll`, for the work that came of the session `key`. A turn that also answers someone else goes on. */
export function stopHandedOn(inbox: Inbox, key: string): Dropped[] {
  const isTheirs = (item: Item): boolean => isHandedOnBy(key, item);
  if (inbox.turn?.items.every((item) => isTheirs(item) || item.origin.kind === 'queue')) inbox.turn.stop = true;
  return drop(
    inbox,
    inbox.waiting.filter(isMessage).filter(isTheirs),
    t`Dropped: ${key}, where it came from, was stopped.`,
  );
}

function leading(items: Item[], test: (item: Item) => boolean): Item[] {
  const end = items.findIndex((item) => !test(item));
  return items.slice(0, end < 0 ? undefined : end);
}

/** Messages share a turn only if one reply can go to them all. Each cron run is a session of its own. */
function replyRoute(item: Item): string {
  const [{ id, origin }, chat] = [item, chatOf(item)];
  return origin.kind === 'cron' ? id : JSON.stringify([origin.kind === 'chat' || origin, chat && chatKey(chat)]);
}

function takeOverflow(inbox: Inbox): Item[] {
  const { overflow } = inbox;
  inbox.overflow = undefined;
  return overflow ? [newItem('message', overflowText(overflow), { kind: 'queue' })] : [];
}

/** Makes the next turn out of what waits. */
export function claimNext(inbox: Inbox, mode: QueueMode): void {
  const [first, ...later] = inbox.waiting;
  if (inbox.turn || !first) return;
  const merges = (item: Item): boolean =>
    mode === 'collect' && isMessage(first) && isMessage(item) && replyRoute(item) === replyRoute(first);
  const items: [Item, ...Item[]] = [first, ...leading(later, merges)];
  inbox.waiting = inbox.waiting.slice(items.length);
  if (isMessage(first)) items.unshift(...takeOverflow(inbox));
  inbox.turn = { items, wasQueued: true };
}

/** The messages that may join the running turn. One behind a reset is meant for the next transcript. */
export const steering = ({ waiting }: Inbox): Item[] => leading(waiting, isMessage).filter(({ steers }) => steers);

/** `answered` is for the messages that the turn has replied to already. Those that join get a reply of their own. */
export function takeSteering(inbox: Inbox, answered?: Outcome): Item[] {
  const taken = steering(inbox);
  if (!inbox.turn || taken.length === 0) return [];
  if (answered) {
    settle(inbox, inbox.turn.items, answered);
    inbox.turn.answered = inbox.turn.items.length;
  }
  const joining = [...takeOverflow(inbox), ...taken];
  inbox.turn.items.push(...joining);
  inbox.waiting = inbox.waiting.flatMap((item) => {
    if (!taken.includes(item)) return item;
    return item.steers === 'steer'
      ? []
      : { ...item, id: randomUUID(), steers: undefined, awaitedBy: undefined, messageId: undefined };
  });
  return joining;
}

/** A message that got no answer through no one's choice may be posted again, and then runs again. */
export function finishTurn(inbox: Inbox, outcome: Outcome, wasCutShort = false): void {
  const unanswered = outcome.error || wasCutShort ? (inbox.turn?.items.slice(inbox.turn.answered) ?? []) : [];
  inbox.seen = inbox.seen.filter((id) => !unanswered.some(({ messageId }) => messageId === id));
  settle(inbox, inbox.turn?.items ?? [], outcome);
  inbox.turn = undefined;
}
