import type { Address, SessionKind } from '../model/session.ts';

/** A session to write to. It need not exist yet. */
export interface Target {
  key: string;
  agentId: string;
  /** The id that the operator saw, if any. */
  sessionId?: string;
}

export interface InboundMessage {
  text: string;
  /** A chat, or the user's own scheduler, webhook or node. */
  source: Address | { kind: 'cron' | 'hook' | 'node'; id: string };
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

/** Everything that changes state. */
export type Write =
  | ({ action: 'send'; target: Target; text: string; deliver?: boolean } & Waiting)
  | ({ action: 'inbound'; message: InboundMessage } & Waiting)
  | { action: 'new' | 'reset'; target: Target; abortRunning?: boolean }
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

export interface WriteResult {
  sessionKey: string;
  sessionId?: string;
  status: 'done' | 'accepted' | 'dropped' | 'duplicate' | 'aborted' | 'unchanged';
  reply?: string;
  /** The same for all the messages that one reply answers. */
  traceId?: string;
  /** One sentence for the operator: what happened, or that a reply was stored but not delivered. */
  note?: string;
}

/** What a write would do, known before anyone is asked. */
export interface WritePlan {
  /** What is kept and what changes, a sentence each. */
  effects: string[];
  /** Ask even where writes need no confirmation, because of this setting. */
  askBecause?: string;
}

export type ControlEvent =
  /** The whole reply so far. Empty once the turn has ended. */
  | { type: 'reply'; sessionKey: string; text: string }
  /** Turns, queues or the connection have changed. */
  | { type: 'activity' };

export interface BackendHost {
  emit(event: ControlEvent): void;
  /** Asks the operator, for instance whether an agent may send. False when there is nobody to ask. */
  ask(question: string): Promise<boolean>;
  /** Throws a Refusal if a gateway has taken over. The engine calls it before each write to OpenClaw's files. */
  assertNoGateway(): void;
}

/** One way of writing: the embedded engine, or a gateway's API. */
export interface Backend {
  /** Changes nothing. Throws the Refusal that `perform` would. */
  plan(write: Write): Promise<WritePlan>;
  perform(write: Write): Promise<WriteResult>;
  /** Mends what a crash left behind. The first write does that too, and planning never does. */
  recover?(): Promise<void>;
  /** The sessions whose turns would end with this process. */
  runningHere(): string[];
  /** `finish` first runs what this process has accepted; `abort` stops its turns and leaves the rest waiting. */
  close(mode: 'finish' | 'abort'): Promise<void>;
}
