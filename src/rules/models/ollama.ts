import type { Model } from '../model.ts';

export const writtenApiOf = ({ id, providerSettings }: Model): string | undefined =>
  providerSettings?.models?.find((one) => one.id === id)?.api ?? providerSettings?.api;

/** Through its /v1, Ollama cannot be told a context size, and silently cuts a prompt to its own. */
export const mayCutSilently = (model: Model): boolean =>
  model.provider === 'ollama' && (writtenApiOf(model) ?? 'ollama') !== 'ollama';
