import { t } from '../model/language.ts';
import { Unreachable } from './errors.ts';
import type { Method } from './protocol.ts';

/** Stops waiting for `work`, which goes on. */
async function inTime<T>(work: Promise<T>, patienceMs: number, message: () => string): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const gaveUp = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Unreachable(message())), patienceMs);
  });
  return Promise.race([work, gaveUp]).finally(() => clearTimeout(timer));
}

/**
 * Keeps one call of a method in flight. A gateway works on a call whether or not anyone still waits for it, so a
 * call keeps its place until it is answered, and those that give up behind it are never sent.
 */
export class CallSlots {
  private readonly inFlight = new Map<Method, { sentAt: number; ended: Promise<unknown> }>();

  /** When the oldest unanswered call was sent. */
  get waitingSince(): number | undefined {
    return this.inFlight.size > 0 ? Math.min(...[...this.inFlight.values()].map(({ sentAt }) => sentAt)) : undefined;
  }

  /** For a reader that several calls serve. A late answer is not lost: its next read has it. */
  meanwhile<T>(reading: Promise<T>, patienceMs: number): Promise<T> {
    return inTime(
      reading,
      patienceMs,
      () => t`The gateway did not answer ${[...this.inFlight.keys()].join(', ') || t`in time`}.`,
    );
  }

  async take<T>(method: Method, send: () => Promise<T>, patienceMs: number): Promise<T> {
    let isWanted = true;
    const sendInTurn = async (): Promise<T> => {
      while (this.inFlight.has(method)) await this.inFlight.get(method)?.ended;
      if (!isWanted) throw new Unreachable(t`${method} was not sent.`);
      const answer = send();
      const free = (): boolean => this.inFlight.delete(method);
      this.inFlight.set(method, { sentAt: Date.now(), ended: answer.then(free, free) });
      return answer;
    };
    try {
      return await inTime(sendInTurn(), patienceMs, () => t`The gateway did not answer ${method}.`);
    } finally {
      isWanted = false;
    }
  }
}
