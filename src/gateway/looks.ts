import { Unreachable } from './errors.ts';
import type { Method } from './protocol.ts';

/**
 * Keeps one call of a method in flight. A gateway works on a call whether or not anyone still waits for it, so a
 * call keeps its place until it is answered, and those that give up behind it are never sent.
 */
export class Looks {
  private readonly inFlight = new Map<Method, { sentAt: number; ended: Promise<unknown> }>();

  /** When the oldest unanswered call was sent. */
  get waitingSince(): number | undefined {
    return this.inFlight.size > 0 ? Math.min(...[...this.inFlight.values()].map(({ sentAt }) => sentAt)) : undefined;
  }

  async take<T>(method: Method, send: () => Promise<T>, patienceMs: number): Promise<T> {
    let timer: NodeJS.Timeout | undefined;
    const gaveUp = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Unreachable(`The gateway did not answer ${method}.`)), patienceMs);
    });
    try {
      while (this.inFlight.has(method)) await Promise.race([this.inFlight.get(method)?.ended, gaveUp]);
      const answer = send();
      const free = (): boolean => this.inFlight.delete(method);
      this.inFlight.set(method, { sentAt: Date.now(), ended: answer.then(free, free) });
      return await Promise.race([answer, gaveUp]);
    } finally {
      clearTimeout(timer);
    }
  }
}
