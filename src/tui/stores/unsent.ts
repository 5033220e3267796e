import { Observable } from '../../model/observable.ts';

export interface PendingMessage {
  sessionKey: string;
  text: string;
  sentAt: number;
}

/** What the operator has written: drafts, messages on their way, and those to recall with ↑. */
export class Unsent extends Observable {
  /** By session key. Leaving the box never loses one. */
  readonly drafts = new Map<string, string>();
  readonly sent: string[] = [];
  pending: readonly PendingMessage[] = [];
  private lastCheck: Promise<unknown> = Promise.resolve();

  /** Shows the message as pending for as long as `sending` takes. */
  async whilePending<T>(message: PendingMessage, sending: () => Promise<T>): Promise<T> {
    this.sent.push(message.text);
    this.pending = [...this.pending, message];
    this.changed();
    try {
      return await sending();
    } finally {
      this.pending = this.pending.filter((one) => one !== message);
      this.changed();
    }
  }

  /** Runs the checks of messages one after another, so that none overtakes an earlier one. */
  inOrder<T>(check: () => Promise<T>): Promise<T> {
    const result = this.lastCheck.then(check, check);
    this.lastCheck = result;
    return result;
  }
}
