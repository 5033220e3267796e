import type { Config } from '../../config/config.ts';
import { resolveSecret, type Secret } from '../../config/secret-references.ts';
import { variableOf } from '../../config/variables.ts';
import { t } from '../../model/language.ts';
import { own } from '../../model/lenient.ts';
import { rememberSecret } from '../../model/secrets.ts';
import type { Model } from '../model.ts';
import { writtenApiOf } from './ollama.ts';

const APIS = ['anthropic-messages', 'openai-completions', 'openai-responses', 'ollama'] as const;
export type Api = (typeof APIS)[number];

export interface ProviderEndpoint {
  baseUrl: string;
  apiKey?: string;
  headers: Record<string, string>;
}

type Way =
  | { api: Api; endpoint: ProviderEndpoint; obstacle?: undefined }
  | { obstacle: { message: string; hint: string; lacksEndpoint?: boolean } };

const HOSTED = { anthropic: 'https://api.anthropic.com', openai: 'https://api.openai.com/v1' };
const OLLAMA = 'http://127.0.0.1:11434';

const HOW_TO_CONFIGURE = t`Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or name a server in the config:
  agents: { defaults: { model: { primary: "ollama/qwen3" } } },
  models: { providers: { ollama: { baseUrl: "${OLLAMA}", api: "ollama", models: [{ id: "qwen3", contextWindow: 32768 }] } } }`;

/** Any server that speaks OpenAI's chat completions, as most providers do. */
function howToReach({ provider, id }: Model): string {
  const baseUrl = provider === 'deepseek' ? 'https://api.deepseek.com' : 'https://…/v1';
  return t`If ${provider} is OpenAI-compatible, set ${variableOf(provider, 'API_KEY')} and add this to the config:
  models: { providers: { ${JSON.stringify(provider)}: { baseUrl: "${baseUrl}", api: "openai-completions", models: [{ id: ${JSON.stringify(id)} }] } } }`;
}

/** A reference that leads nowhere counts as nothing. */
const resolved = (written: Secret | undefined, { settings, env }: Config): string | undefined =>
  resolveSecret(written, settings, env).value;

function headersOf({ id, providerSettings }: Model, config: Config): Record<string, string> {
  const written = { ...providerSettings?.headers, ...providerSettings?.models?.find((one) => one.id === id)?.headers };
  const headers: Record<string, string> = {};
  for (const [name, given] of Object.entries(written)) {
    const value = resolved(given, config);
    if (value) headers[name] = value;
  }
  return headers;
}

/** Where the config names none: OpenAI's newer models take tools only in Responses, and Ollama a context size only in its own. */
function apiOf(model: Model, baseUrl: string | undefined): string {
  const { provider, api } = model;
  if (writtenApiOf(model)) return api;
  return provider === 'ollama' ? 'ollama' : baseUrl === HOSTED.openai ? 'openai-responses' : api;
}

function endpointOf(model: Model, config: Config): { api: string; endpoint?: ProviderEndpoint } {
  const { provider, providerSettings } = model;
  const variable = (suffix: string): string | undefined => config.env[variableOf(provider, suffix)] || undefined;
  const apiKey = resolved(providerSettings?.apiKey, config) ?? variable('API_KEY');
  if (apiKey) rememberSecret(apiKey);
  const hosted = own(HOSTED, provider);
  const written = providerSettings?.baseUrl ?? variable('BASE_URL') ?? (provider === 'ollama' ? OLLAMA : hosted);
  const api = apiOf(model, written);
  if (!written || !resolved(written, config) || (written === hosted && !apiKey)) return { api };
  const root = written.replace(/(\/v1)?\/*$/, '');
  const baseUrl =
    api === 'anthropic-messages' || api === 'ollama' ? root : provider === 'ollama' ? `${root}/v1` : written;
  return { api, endpoint: { baseUrl, apiKey, headers: headersOf(model, config) } };
}

/** Where and how the engine calls a model, or why it cannot. */
export function wayTo(model: Model, config: Config): Way {
  const { api: wanted, endpoint } = endpointOf(model, config);
  const api = APIS.find((one) => one === wanted);
  if (!api) {
    const hint = t`Set models.providers.${model.provider}.api to one of ${APIS.join(', ')}.`;
    return { obstacle: { message: t`The engine does not speak "${model.api}", the API of ${model.id}.`, hint } };
  }
  if (endpoint) return { api, endpoint };
  const written = model.providerSettings?.baseUrl;
  const usual = own(HOSTED, model.provider) ? t`API key` : 'baseUrl';
  const lacks = written?.includes('${') ? t`value for ${written}, the baseUrl` : usual;
  const message = t`No model is configured: there is no ${lacks} for ${model.provider}.`;
  return {
    obstacle: {
      message,
      hint: usual === 'baseUrl' && !written ? howToReach(model) : HOW_TO_CONFIGURE,
      lacksEndpoint: true,
    },
  };
}
