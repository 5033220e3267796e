import type { Config } from '../config/config.ts';
import { resolveSecret, type Secret } from '../config/secret-references.ts';
import { variableOf } from '../config/variables.ts';
import { own } from '../model/lenient.ts';
import { rememberSecret } from '../model/secrets.ts';
import type { Model } from '../rules/model.ts';
import { writtenApiOf } from '../rules/models/ollama.ts';
import { callWithRetries } from './attempts.ts';
import { ModelFailure, type Protocol, type Provider, type ProviderEndpoint } from './provider.ts';

const PROTOCOLS: Record<string, () => Promise<Protocol>> = {
  'anthropic-messages': async () => (await import('./anthropic.ts')).callAnthropic,
  'openai-completions': async () => (await import('./openai.ts')).callOpenAi,
  'openai-responses': async () => (await import('./responses.ts')).callResponses,
  ollama: async () => (await import('./ollama.ts')).callOllama,
};

const HOSTED = { anthropic: 'https://api.anthropic.com', openai: 'https://api.openai.com/v1' };
const OLLAMA = 'http://127.0.0.1:11434';

const HOW_TO_CONFIGURE = `Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or name a server in the config:
  agents: { defaults: { model: { primary: "ollama/qwen3" } } },
  models: { providers: { ollama: { baseUrl: "${OLLAMA}", api: "ollama", models: [{ id: "qwen3", contextWindow: 32768 }] } } }`;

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

function wayTo(model: Model, config: Config): { api: string; endpoint?: ProviderEndpoint } {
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

/** The way to a model, or why there is none. No SDK is loaded before the first call. `caveat` starts the advice. */
export function connectModel(model: Model, config: Config, caveat?: string): Provider | ModelFailure {
  const { api, endpoint } = wayTo(model, config);
  const load = own(PROTOCOLS, api);
  if (!load) {
    const hint = `Set models.providers.${model.provider}.api to one of ${Object.keys(PROTOCOLS).join(', ')}.`;
    return new ModelFailure('no-model', `The engine does not speak "${model.api}", the API of ${model.id}.`, hint);
  }
  if (endpoint) return async (call) => callWithRetries(await load(), endpoint, call);
  const written = model.providerSettings?.baseUrl;
  const lacks = written?.includes('${')
    ? `value for ${written}, the baseUrl`
    : own(HOSTED, model.provider)
      ? 'API key'
      : 'baseUrl';
  return new ModelFailure(
    'no-model',
    `No model is configured: there is no ${lacks} for ${model.provider}.`,
    caveat ? `${caveat}\n${HOW_TO_CONFIGURE}` : HOW_TO_CONFIGURE,
  );
}
