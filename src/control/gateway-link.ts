import type { ActivityReport } from '../model/queue.ts';
import type { Installation } from '../storage/installation.ts';
import type { GatewayPresence } from './access.ts';
import type { Backend, BackendHost } from './backend.ts';

/** Finds the gateway that owns the state, and keeps a connection to it. */
export class GatewayLink {
  presence?: GatewayPresence;

  constructor(
    readonly installation: () => Installation,
    readonly host: BackendHost,
    readonly url?: string,
  ) {}

  async refresh(): Promise<void> {}

  assertAbsent(): void {}

  async activity(): Promise<ActivityReport | undefined> {
    return undefined;
  }

  backend(): Backend {
    throw new Error('There is no gateway client yet.');
  }

  async close(): Promise<void> {}
}
