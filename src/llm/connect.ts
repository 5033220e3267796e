import type { Config } from '../config/config.ts';
import type { Model } from '../rules/model.ts';
import { type Api, wayTo } from '../rules/models/endpoint.ts';
import { callWithRetries } from './attempts.ts';
import { ModelFailure, type Protocol, type Provider } from './provider.ts';

const PROTOCOLS: Record<Api, () => Promise<Protocol>> = {
  'anthropic-messages': async () => (await import('./anthropic.ts')).callAnthropic,
  'openai-completions': async () => (await import('./openai.ts')).callOpenAi,
  'openai-responses': async () => (await import('./responses.ts')).callResponses,
  ollama: async () => (await import('./ollama.ts')).callOllama,
};

/** The way to a model, or why there is none. No SDK is loaded before the first call. `caveat` starts the advice. */
export function connectModel(model: Model, config: Config, caveat?: string): Provider | ModelFailure {
  const way = wayTo(model, config);
  if (!way.obstacle) return async (call) => callWithRetries(await PROTOCOLS[way.api](), way.endpoint, call);
  const { message, hint, lacksEndpoint } = way.obstacle;
  return new ModelFailure('no-model', message, caveat && lacksEndpoint ? `${caveat}\n${hint}` : hint);
}
