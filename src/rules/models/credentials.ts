import type { Config } from '../../config/config.ts';
import { own } from '../../model/lenient.ts';

type Credential = 'api_key' | 'oauth';

/** With which these providers are called. Undefined with no credentials, and with both kinds unless something picks one. */
export function credentialFor({ settings, env }: Config, providers: readonly string[]): Credential | undefined {
  const { profiles = {}, order } = settings.auth ?? {};
  const kindsOf = (ids: string[]): Credential[] =>
    ids.flatMap((id) => {
      const { provider = '', mode } = own(profiles, id) ?? {};
      return providers.includes(provider) && mode ? (mode === 'oauth' || mode === 'token' ? 'oauth' : 'api_key') : [];
    });
  const kinds = [...new Set(kindsOf(Object.keys(profiles)))];
  const chosen = kindsOf(providers.flatMap((provider) => own(order, provider) ?? []))[0];
  if (chosen || kinds.length === 1 || !providers.includes('anthropic'))
    return chosen ?? (kinds[1] ? undefined : kinds[0]);
  return env.ANTHROPIC_OAUTH_TOKEN?.trim() ? 'oauth' : env.ANTHROPIC_API_KEY?.trim() ? 'api_key' : undefined;
}
