import type { Clock } from '../../model/time.ts';
import type { Installation } from '../../storage/installation.ts';

/** What every write needs. */
export interface Writer {
  installation(): Installation;
  now: Clock;
  /** Throws if a gateway has taken the directory over. */
  assertNoGateway(): void;
}
