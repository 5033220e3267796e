/** What the screen is waiting for. */
export class Loads {
  private readonly pending = new Map<Promise<unknown>, { isUnhurried: boolean }>();
  /** Keys have come that are not handled yet. */
  hasKeysWaiting = false;

  get isIdle(): boolean {
    return this.pending.size === 0 && !this.hasKeysWaiting;
  }

  /** A frame may wait a moment for this, unless it `isUnhurried`. */
  track<T>(work: Promise<T>, isUnhurried = false): Promise<T> {
    this.pending.set(work, { isUnhurried });
    return work.finally(() => this.pending.delete(work));
  }

  /** Each is handed out once, so that slow work holds up one frame only. */
  takeHurried(): Promise<unknown>[] {
    const hurried = [...this.pending].flatMap(([work, { isUnhurried }]) => (isUnhurried ? [] : [work]));
    for (const work of hurried) this.pending.set(work, { isUnhurried: true });
    return hurried;
  }
}
