import { MINUTE } from '../model/time.ts';
import type { ServedModel } from '../rules/models/choice.ts';
import { Cached } from './cached.ts';
import type { GatewayClient } from './client.ts';

const MAX_AGE_MS = 10 * MINUTE;

/** The windows in a gateway's catalogue of models, which is not on disk. */
export class ModelCatalogue {
  private readonly byAgent = new Map<string, Cached<ServedModel[]>>();

  constructor(private readonly client: GatewayClient) {}

  /** Undefined when the gateway does not say in time. Other sources then stand in. */
  read(agentId: string): Promise<ServedModel[] | undefined> {
    const cached =
      this.byAgent.get(agentId) ??
      new Cached(
        this.client,
        () => this.ask(agentId),
        () => MAX_AGE_MS,
      );
    this.byAgent.set(agentId, cached);
    return cached.read().catch(() => undefined);
  }

  private async ask(agentId: string): Promise<ServedModel[]> {
    // Without `preparedOnly`, the question would set the gateway asking its providers.
    const params = this.client.rules.listsModelsByAgent ? { agentId, preparedOnly: true } : {};
    const { models } = await this.client.look('models.list', params);
    return models.flatMap(({ provider, id, contextTokens, contextWindow }) => {
      const window = contextTokens ?? contextWindow;
      return window ? { provider, id, window } : [];
    });
  }
}
