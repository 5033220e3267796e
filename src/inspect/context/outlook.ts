import { sumOf } from '../../model/numbers.ts';
import { tokensIn } from '../../rules/pruning/size.ts';
import type { Request } from '../../rules/request/request.ts';
import type { ContextRow } from './rows.ts';

/** What pruning takes from a context, and when. */
export interface Outlook {
  results: number;
  tokens: number;
  /** `now`: in this request. `later`: once the TTL has run out. `if-on`: the mode is all that stops it. */
  when: 'now' | 'later' | 'if-on' | 'never';
  /** For `later`, where the cache's last use is on record. */
  inMs?: number;
  /** Why it takes nothing. */
  obstacle?: 'foreign' | 'provider' | 'ttl' | 'fill' | 'no-results' | 'short-results' | 'provider-threshold';
}

export const isPruned = ({ step }: ContextRow): boolean => step === 'pruning' || step === 'provider';

/** How long until a round that only the TTL holds back. */
export function waitForRound({ policy, pruner, planned, cacheTouchedAt }: Request, now: number): number | undefined {
  if (!policy.enabled || pruner !== 'local' || !planned?.results || cacheTouchedAt === undefined) return undefined;
  const wait = cacheTouchedAt + policy.ttlMs - now;
  return policy.ttlMs > 0 && wait > 0 ? wait : undefined;
}

function obstacleIn({ pruner, gates, policy }: Request): Outlook['obstacle'] {
  const isClosed = (wanted: string): boolean => gates.some(({ name, passed }) => name === wanted && !passed);
  if (pruner !== 'local') return pruner === 'nobody' ? 'provider' : 'provider-threshold';
  if (policy.ttlMs <= 0) return 'ttl';
  if (isClosed('soft-trim')) return 'fill';
  return isClosed('candidates') ? 'no-results' : 'short-results';
}

/** Where the provider clears results, `rows` are as it would leave them, also while pruning is off. */
export function outlookOf(request: Request, rows: readonly ContextRow[], now: number): Outlook {
  const { policy, pruner, planned } = request;
  const pruned = rows.filter(isPruned);
  if (pruned.length > 0) {
    const tokens = tokensIn(
      Math.max(
        0,
        sumOf(pruned, ({ sizeBefore, sizeAfter }) => sizeBefore - sizeAfter),
      ),
    );
    return { results: pruned.length, tokens, when: pruner === 'provider' && !policy.enabled ? 'if-on' : 'now' };
  }
  if (pruner !== 'local' || !planned?.results || policy.ttlMs <= 0)
    return { results: 0, tokens: 0, when: 'never', obstacle: obstacleIn(request) };
  const when = policy.enabled ? 'later' : 'if-on';
  return {
    results: planned.results,
    tokens: tokensIn(Math.max(0, planned.saved)),
    when,
    inMs: waitForRound(request, now),
  };
}
