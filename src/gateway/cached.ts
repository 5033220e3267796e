import type { Unsubscribe } from '../model/source.ts';
import { SECOND } from '../model/time.ts';
import type { GatewayClient } from './client.ts';

/** A turn sends a dozen events within a second, and one question covers them all. */
const LEAST_REST_MS = 200;
const BACKOFF = { firstMs: SECOND, mostMs: 30 * SECOND };

/** A gateway's latest answer to one question. It is asked one at a time, and less often the more it fails. */
export class Cached<T> {
  private latest?: Promise<T>;
  private isAsking = false;
  private askedAt = -Infinity;
  private expiresAt = 0;
  private failures = 0;
  private retriesAt = 0;
  /** For a question that ends before the client does. */
  readonly close: Unsubscribe;

  /** `maxAge` is for the changes that no event announces. */
  constructor(
    private readonly client: GatewayClient,
    private readonly ask: () => Promise<T>,
    private readonly maxAge: (answer: T) => number,
  ) {
    this.close = client.subscribe(({ type }) => {
      if (type === 'connection') [this.failures, this.retriesAt, this.expiresAt] = [0, 0, 0];
    });
  }

  read(): Promise<T> {
    const isDue = performance.now() >= Math.max(this.expiresAt, this.retriesAt);
    if (!this.latest || (isDue && !this.isAsking)) this.latest = this.askAgain();
    return this.latest;
  }

  /** Also holds for an answer that is on its way, which may have been made before the change. */
  expire(inMs = 0): void {
    this.expiresAt = Math.min(this.expiresAt, performance.now() + inMs);
  }

  private async askAgain(): Promise<T> {
    this.isAsking = true;
    try {
      const wait = this.askedAt + LEAST_REST_MS - performance.now();
      if (wait > 0) await this.client.pause(wait);
      [this.askedAt, this.expiresAt] = [performance.now(), Infinity];
      const answer = await this.ask();
      this.failures = 0;
      this.expire(this.maxAge(answer));
      return answer;
    } catch (error) {
      this.expire();
      this.retriesAt = performance.now() + Math.min(BACKOFF.firstMs * 2 ** this.failures++, BACKOFF.mostMs);
      throw error;
    } finally {
      this.isAsking = false;
    }
  }
}
