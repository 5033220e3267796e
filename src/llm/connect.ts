import type { Config } from '../config/config.ts';
import { variableOf } from '../config/variables.ts';
import { own } from '../model/lenient.ts';
import { rememberSecret } from '../model/secrets.ts';
import { SECOND } from '../model/time.ts';
import type { Model } from '../rules/model.ts';
import { explainFailure } from './failures.ts';
import { type Call, ModelFailure, type Provider, type ProviderEndpoint, type Reply } from './provider.ts';

type Client = () => Promise<(endpoint: ProviderEndpoint, call: Call) => Promise<Reply>>;

const anthropic: Client = async () => (await import('./anthropic.ts')).callAnthropic;
const openai: Client = async () => (await import('./openai.ts')).callOpenAi;
const CLIENTS = {
  'anthropic-messages': anthropic,
  'openai-completions': openai,
  'openai-responses': openai,
  ollama: openai,
};

const HOSTED = { anthropic: 'https://api.anthropic.com', openai: 'https://api.openai.com/v1' };
const OLLAMA = 'http://127.0.0.1:11434';
const DEFAULT_SILENCE_SECONDS = 120;

const HOW_TO_CONFIGURE = `Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or name a server in the config:
  agents: { defaults: { model: { primary: "ollama/qwen3" } } },
  models: { providers: { ollama: { baseUrl: "${OLLAMA}/v1", api: "openai-completions" } } }`;

function endpointOf({ provider, api, providerSettings }: Model, { env }: Config): ProviderEndpoint | undefined {
  const variable = (suffix: string): string | undefined => env[variableOf(provider, suffix)] || undefined;
  const written = providerSettings?.apiKey;
  const given = typeof written === 'object' ? own(env, written.source === 'env' ? written.id : undefined) : written;
  // A reference to a variable that is not set stays in the config as text.
  const apiKey = given && !given.startsWith('${') ? given : variable('API_KEY');
  if (apiKey) rememberSecret(apiKey);
  const hosted = own(HOSTED, provider);
  const baseUrl = providerSettings?.baseUrl ?? variable('BASE_URL') ?? (provider === 'ollama' ? OLLAMA : hosted);
  if (!baseUrl || (baseUrl === hosted && !apiKey)) return undefined;
  const root = baseUrl.replace(/(\/v1)?\/*$/, '');
  if (api === 'anthropic-messages') return { baseUrl: root, apiKey };
  return { baseUrl: api === 'ollama' || provider === 'ollama' ? `${root}/v1` : baseUrl, apiKey };
}

/** The SDKs time out a request, but would wait for ever on a stream that has gone quiet. */
async function watched(client: Client, endpoint: ProviderEndpoint, call: Call): Promise<Reply> {
  const complete = await client();
  const { provider, providerSettings } = call.model;
  const seconds = providerSettings?.timeoutSeconds ?? DEFAULT_SILENCE_SECONDS;
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(), seconds * SECOND);
  let hasStarted = false;
  const onText = (piece: string): void => {
    hasStarted = true;
    timer.refresh();
    call.onText(piece);
  };
  try {
    return await complete(endpoint, { ...call, onText, signal: AbortSignal.any([call.signal, silence.signal]) });
  } catch (error) {
    call.signal.throwIfAborted();
    if (!silence.signal.aborted) throw explainFailure(error, call.model, endpoint.baseUrl, hasStarted);
    const hint = `Try again, or raise models.providers.${provider}.timeoutSeconds.`;
    throw new ModelFailure('provider-stalled', `${provider} stalled: it sent nothing for ${seconds}s.`, hint);
  } finally {
    clearTimeout(timer);
  }
}

/** The way to a model, or why there is none. No SDK is loaded before the first call. `caveat` starts the advice. */
export function connectModel(model: Model, config: Config, caveat?: string): Provider | ModelFailure {
  const [client, endpoint] = [own(CLIENTS, model.api), endpointOf(model, config)];
  if (!client) {
    const hint = `Set models.providers.${model.provider}.api to one of ${Object.keys(CLIENTS).join(', ')}.`;
    return new ModelFailure('no-model', `The engine does not speak "${model.api}", the API of ${model.id}.`, hint);
  }
  if (endpoint) return (call) => watched(client, endpoint, call);
  const lacks = own(HOSTED, model.provider) ? 'API key' : 'baseUrl';
  return new ModelFailure(
    'no-model',
    `No model is configured: there is no ${lacks} for ${model.provider}.`,
    caveat ? `${caveat}\n${HOW_TO_CONFIGURE}` : HOW_TO_CONFIGURE,
  );
}
