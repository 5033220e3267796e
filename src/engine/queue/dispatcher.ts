import type { Item, Outcome } from '../../model/inbox.ts';
import type { Chat } from '../../model/outbox.ts';
import type { InboxFile } from '../../storage/write/inbox-file.ts';
import type { Host } from '../host.ts';
import type { SessionFiles, SessionRef } from '../sessions/session-files.ts';

/** Another chat got to the key first. Nothing was accepted, and routing the message again leads elsewhere. */
export class KeyTaken extends Error {}

export interface Submission {
  /** The only chat that the session is for. */
  soleChat?: Chat;
  /** Taken in together, in this order. The outcome is that of the last, and none is taken in if its `messageId` came before. */
  items: Item[];
  /** Stops the running turn and goes in front of what waits. */
  cutsIn?: boolean;
  /** `wait` answers with the outcome. `start` answers on acceptance. */
  mode: 'wait' | 'start';
  /** Ends the wait, not the turn. */
  signal?: AbortSignal;
  onAccepted?(): void;
}

/** The engine as a turn sees it: the way to hand work to other sessions. */
export interface Dispatcher {
  readonly host: Host;
  inboxOf(session: SessionRef): InboxFile;
  submit(files: SessionFiles, submission: Submission): Promise<Outcome>;
}
