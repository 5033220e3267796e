import type { Config } from '../config/config.ts';
import type { Settings } from '../config/schema.ts';
import { fold, isRecord, own } from '../model/lenient.ts';
import type { Session } from '../model/session.ts';
import { rosterOf } from './agents.ts';
import type { Profile } from './profiles/profile.ts';

type ProviderSettings = NonNullable<NonNullable<Settings['models']>['providers']>[string];
type ModelSettings = NonNullable<ProviderSettings['models']>[number];

/** Dollars per million tokens. */
export type Prices = Record<'input' | 'output' | 'cacheRead' | 'cacheWrite', number>;

export interface Model {
  provider: string;
  id: string;
  /** `anthropic-messages`, `openai-completions` and so on. */
  api: string;
  /** In tokens. */
  window: number;
  maxTokens?: number;
  /** False for a model that the config lists without `reasoning`. */
  mayThink: boolean;
  prices?: Prices;
  /** The entry under `models.providers`, with its `baseUrl` and `apiKey`. */
  providerSettings?: ProviderSettings;
}

const DEFAULT_WINDOW = 200_000;
const DEFAULT_MODEL = 'anthropic/claude-sonnet-4-6';
const DEFAULT_OPENAI_MODEL = 'openai/gpt-5.2';
const USUAL_API = { anthropic: 'anthropic-messages', google: 'google-generative-ai' };

const reference = (provider: string | undefined, id: string | undefined): string | undefined =>
  id && provider ? `${provider}/${id}` : id;

function configuredReference({ agents }: Settings, agentId: string): string | undefined {
  const primaries = [rosterOf({ agents }).find(({ id }) => id === agentId)?.model, agents?.defaults?.model];
  const name = primaries.map((model) => (typeof model === 'string' ? model : model?.primary)).find(Boolean);
  const known = Object.entries(isRecord(agents?.defaults?.models) ? agents.defaults.models : {});
  return known.find(([, entry]) => name && isRecord(entry) && entry.alias === name)?.[0] ?? name;
}

function referenceOf({ agentId, row }: Pick<Session, 'agentId' | 'row'>, { settings, env }: Config): string {
  const [provider, { models = [] } = {}] = Object.entries(settings.models?.providers ?? {})[0] ?? [];
  return (
    reference(row.providerOverride, row.modelOverride) ??
    configuredReference(settings, agentId) ??
    reference(row.modelProvider, row.model) ??
    reference(provider, models[0]?.id) ??
    (env.OPENAI_API_KEY && !env.ANTHROPIC_API_KEY ? DEFAULT_OPENAI_MODEL : DEFAULT_MODEL)
  );
}

function listing(settings: Settings, provider: string, id: string): [ProviderSettings?, ModelSettings?] {
  const providerSettings = Object.entries(settings.models?.providers ?? {}).find(([name]) => fold(name) === provider);
  return [providerSettings?.[1], providerSettings?.[1].models?.find((model) => model.id === id)];
}

/** Undefined unless the config names a price above zero. Cached tokens without one cost what others do. */
export function configuredPrices(settings: Settings, provider: string, id: string): Prices | undefined {
  const {
    input = 0,
    output = 0,
    cacheRead = input,
    cacheWrite = input,
  } = listing(settings, provider, id)[1]?.cost ?? {};
  return input + output > 0 ? { input, output, cacheRead, cacheWrite } : undefined;
}

/** The model of a session's next turn: its override, its agent's, the default, or the one it used last. */
export function modelOf(session: Pick<Session, 'agentId' | 'row'>, config: Config, profile: Profile): Model {
  const { settings } = config;
  const { readsModelTokens, capsWindow } = profile.pruning;
  const [, named = 'anthropic', id = ''] = /^(?:([^/]+)\/)?(.*)$/s.exec(referenceOf(session, config).trim()) ?? [];
  const provider = fold(named);
  const [providerSettings, listed] = listing(settings, provider, id);
  // OpenClaw's catalogue of models is not on disk, but a row records the window that it gave.
  const recorded = (session.row.model ?? id) === id && Math.max(0, session.row.contextTokens ?? 0);
  const window = (readsModelTokens && listed?.contextTokens) || listed?.contextWindow || recorded || DEFAULT_WINDOW;
  return {
    provider,
    id,
    api: listed?.api ?? providerSettings?.api ?? own(USUAL_API, provider) ?? 'openai-completions',
    window: Math.min(window, (capsWindow && settings.agents?.defaults?.contextTokens) || Infinity),
    maxTokens: listed?.maxTokens,
    mayThink: !listed || listed.reasoning === true,
    prices: configuredPrices(settings, provider, id),
    providerSettings,
  };
}

/** Whether calls go to the provider itself, not to a proxy. */
export function isOnOwnEndpoint({ provider, providerSettings }: Model): boolean {
  const url = providerSettings?.baseUrl;
  return !url || (URL.canParse(url) && new URL(url).hostname === `api.${provider}.com`);
}
