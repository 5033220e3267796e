import JSON5 from 'json5';
import { DAY, MINUTE } from '../model/time.ts';
import type { Model } from '../rules/model.ts';
import { policyOf } from '../rules/pruning/policy.ts';
import type { Installation } from '../storage/installation.ts';

export const keyVariableOf = ({ provider }: Model): string => `${provider.toUpperCase().replace(/\W/g, '_')}_API_KEY`;

const headingFor = (
  model: Model,
): string => `// A sandbox made by "clawscope session fork": the original's model, pruning and compaction settings.
// No credential was copied. Set ${keyVariableOf(model)}, or add an apiKey to the provider.`;

const TEN_YEARS_IN_MINUTES = (3650 * DAY) / MINUTE;

/** An address may carry a password or a key. */
function withoutCredentials(address: string | undefined): string | undefined {
  if (!address || !URL.canParse(address)) return undefined;
  const { origin, pathname } = new URL(address);
  return origin + pathname.replace(/\/$/, '');
}

/** Config text under which a copied session behaves as its original, as far as native rules can. */
export function sandboxConfig({ config, profile }: Installation, agentId: string, model: Model): string {
  const { enabled, modeSetting, ttlMs, tools, ...numbers } = policyOf(config, profile);
  const { provider, id, api, window, maxTokens, mayThink, prices, providerSettings } = model;
  const listed = { id, contextWindow: window, maxTokens, reasoning: mayThink, cost: prices };
  const settings = {
    agents: {
      list: [{ id: agentId, default: true }],
      defaults: { model: { primary: `${provider}/${id}` }, compaction: config.settings.agents?.defaults?.compaction },
    },
    models: {
      providers: { [provider]: { baseUrl: withoutCredentials(providerSettings?.baseUrl), api, models: [listed] } },
    },
    session: {
      // The history is the point of a sandbox, so it does not expire overnight.
      reset: { mode: 'idle', idleMinutes: TEN_YEARS_IN_MINUTES },
      pruning: { mode: enabled ? 'cache-ttl' : 'off', ...numbers, toolFilters: tools },
    },
  };
  return `${headingFor(model)}\n${JSON5.stringify(settings, { space: 2, quote: '"' })}\n`;
}
