import type { GatewayClient } from './client.ts';

/** A turn sends a dozen events within a second, and one question covers them all. */
const LEAST_AGE_MS = 200;

/** Remembers what `ask` returned until the gateway announces a change, or for `maxAge` in case it does not. */
export function cached<T>(
  client: GatewayClient,
  ask: () => Promise<T>,
  maxAge: (answer: T) => number,
): () => Promise<T> {
  let latest: Promise<T> | undefined;
  let [askedAt, expiresAt, isStale, isAsking] = [0, 0, false, false];
  client.subscribe(({ type }) => {
    isStale ||= type !== 'chat';
  });
  async function askAgain(): Promise<T> {
    isAsking = true;
    try {
      const wait = askedAt + LEAST_AGE_MS - performance.now();
      if (latest && wait > 0) await client.pause(wait);
      [askedAt, isStale, expiresAt] = [performance.now(), false, 0];
      const answer = await ask();
      expiresAt = performance.now() + maxAge(answer);
      return answer;
    } finally {
      isAsking = false;
    }
  }
  return () => {
    if (!latest || (!isAsking && (isStale || performance.now() >= expiresAt))) latest = askAgain();
    return latest;
  };
}
