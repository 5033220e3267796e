import { type Inbox, isMessage } from '../../model/inbox.ts';

/** Times an inbox's debounce by a clock that never steps back. */
export class Debounce {
  private drainsAt?: number;
  private endsAt = 0;

  /** Whether the next message has yet to wait. */
  holds({ waiting, drainsAt = 0 }: Inbox): boolean {
    if (drainsAt !== this.drainsAt) {
      const arrivedAt = waiting.findLast(isMessage)?.acceptedAt ?? 0;
      this.drainsAt = drainsAt;
      this.endsAt = performance.now() + drainsAt - Math.max(Date.now(), arrivedAt);
    }
    return waiting[0] !== undefined && isMessage(waiting[0]) && performance.now() < this.endsAt;
  }
}
