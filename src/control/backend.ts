import type { Amendment } from '../model/cure.ts';
import { Refusal } from '../model/errors.ts';
import type { Image } from '../model/image.ts';
import { t } from '../model/language.ts';
import type { Address, SessionKind, Target } from '../model/session.ts';

export interface InboundMessage {
  text: string;
  /** A chat, or the user's own scheduler, webhook or node. */
  source: Address | { kind: 'cron' | 'hook' | 'node'; id: string };
  images?: Image[];
  /** For a scheduler, webhook or node: the chat that gets the reply. */
  replyTo?: Address;
  /** In a room, who spoke. In a direct chat it is the peer. */
  senderId?: string;
  senderName?: string;
  /** A repeated id runs once. */
  messageId?: string;
}

/** `wait: false` answers once the message is accepted. `detach` adds that this process will not stay to run it. */
interface Waiting {
  wait: boolean;
  detach?: boolean;
  /** Called once the message is safe on disk, for a caller that sends several in order and waits for all. */
  onAccepted?(): void;
}

/** What a session's queue takes in. */
export type SessionWrite =
  | ({ action: 'send'; target: Target; text: string; deliver?: boolean } & Waiting)
  | ({ action: 'inbound'; message: InboundMessage } & Waiting)
  | { action: 'new' | 'reset'; target: Target; abortRunning?: boolean; partsPeople?: boolean }
  | { action: 'compact'; target: Target; instructions?: string; extractive?: boolean }
  | { action: 'abort' | 'end'; target: Target }
  | {
      action: 'spawn';
      agentId: string;
      kind: Exclude<SessionKind, 'other'>;
      name: string;
      parent?: Target;
      task?: string;
    };

/** Everything that changes state. */
export type Write = SessionWrite | Amendment;

const SESSION_ACTIONS: Record<SessionWrite['action'], true> = {
  send: true,
  inbound: true,
  new: true,
  reset: true,
  compact: true,
  abort: true,
  end: true,
  spawn: true,
};

export const isAmendment = (write: Write): write is Amendment => !Object.hasOwn(SESSION_ACTIONS, write.action);

export interface WriteResult {
  /** Absent for a write to the config, a store or a lock. */
  sessionKey?: string;
  sessionId?: string;
  status: 'done' | 'accepted' | 'dropped' | 'duplicate' | 'aborted' | 'unchanged';
  reply?: string;
  /** The same for all the messages that one reply answers. */
  traceId?: string;
  /** One sentence for the operator: what happened, or that a reply was stored but not delivered. */
  note?: string;
  /** The write was made, but this keeps it from counting as a cure. */
  doubt?: string;
}

/** What a write would do, known before anyone is asked. */
export interface WritePlan {
  /** What is kept and what changes, a sentence each. */
  effects: string[];
  /** Ask even where writes need no confirmation, because of this setting. */
  askBecause?: string;
  /** Lines that start with `-`, `+`, or `@` for a place. */
  diff?: string[];
  /** What the plan was made from. It differs once that has changed. */
  basis?: string;
  /** It would change nothing. */
  isNeedless?: boolean;
}

/** An amendment that is planned, and the way to make it. */
export interface Prepared extends WritePlan {
  perform(): Promise<WriteResult>;
}

export const nothingToDo = (note: string, session?: Pick<WriteResult, 'sessionKey' | 'sessionId'>): Prepared => ({
  effects: [note],
  basis: note,
  isNeedless: true,
  perform: async () => ({ ...session, status: 'unchanged', note }),
});

export const changedMeanwhile = (what: string): Refusal =>
  new Refusal('session-changed', t`Nothing was done: ${what} has changed meanwhile.`, t`Look at it, and ask again.`);

export const isBusy = (key: string): Refusal =>
  new Refusal('session-busy', t`A turn is running or waiting in ${key}.`, t`Wait for it to end, or abort it first.`);

export type ControlEvent =
  /** The whole reply so far. Empty once the turn has ended. */
  | { type: 'reply'; sessionKey: string; text: string }
  /** Turns, queues or the connection have changed. */
  | { type: 'activity' };

export interface BackendHost {
  emit(event: ControlEvent): void;
  /** Asks the operator, for instance whether an agent may send. Undefined when there is nobody to ask here. */
  ask(question: string, signal: AbortSignal): Promise<boolean | undefined>;
  /** Throws a Refusal if a gateway has taken over. The engine calls it before each write to OpenClaw's files. */
  assertNoGateway(): void;
}

/** One way of writing: the built-in engine, or a gateway's API. */
export interface Backend {
  /** Changes nothing. Throws the Refusal that `perform` would. */
  plan(write: SessionWrite): Promise<WritePlan>;
  perform(write: SessionWrite): Promise<WriteResult>;
  /** Changes nothing. */
  prepare(write: Amendment): Promise<Prepared>;
  /** Mends what a crash left behind. The first write does that too, and planning never does. */
  recover?(): Promise<void>;
  /** The sessions whose turns would end with this process. */
  runningHere(): string[];
  /** `finish` first runs what this process has accepted; `abort` stops its turns and leaves the rest waiting. */
  close(mode: 'finish' | 'abort'): Promise<void>;
}
