import { Refusal } from '../model/errors.ts';
import type { ActivityReport } from '../model/queue.ts';
import { findGatewayLock } from '../storage/gateway-lock.ts';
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

  async refresh(): Promise<void> {
    this.look();
  }

  assertAbsent(): void {
    const obstacle = this.look()?.obstacle;
    if (obstacle) throw new Refusal('state-owned', obstacle.reason, obstacle.hint);
  }

  private look(): GatewayPresence | undefined {
    const { paths, options } = this.installation();
    const lock = findGatewayLock(paths, options.env);
    const name = this.url ?? (lock && `pid ${lock.pid}`);
    const obstacle = { reason: `A gateway (${name}) owns this state.`, hint: 'Stop it first.' };
    this.presence = name === undefined ? undefined : { name, obstacle };
    return this.presence;
  }

  async activity(): Promise<ActivityReport | undefined> {
    return undefined;
  }

  backend(): Backend {
    throw new Error('There is no gateway client yet.');
  }

  async close(): Promise<void> {}
}
