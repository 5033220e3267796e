import type { Config } from '../config/config.ts';
import type { Settings } from '../config/schema.ts';
import { fold, own } from '../model/lenient.ts';
import type { Message } from '../model/message.ts';
import { rosterOf } from './agents.ts';
import { type CacheSetting, cacheSettingOf } from './models/cache.ts';
import { type Listed, listedModel } from './models/catalogue.ts';
import { chosenModel, type ModelUser } from './models/choice.ts';
import { type Prices, windowBudgetOf } from './models/table.ts';
import type { Profile } from './profiles/profile.ts';

type ProviderSettings = NonNullable<NonNullable<Settings['models']>['providers']>[string];
type ModelSettings = NonNullable<ProviderSettings['models']>[number];

export type WindowSource = 'config' | 'gateway' | 'row' | 'table' | 'guess';

export interface Model {
  provider: string;
  id: string;
  /** `anthropic-messages`, `openai-completions` and so on. */
  api: string;
  /** In tokens. */
  window: number;
  windowSource: WindowSource;
  maxTokens?: number;
  /** False for a model that the config lists without `reasoning`. */
  mayThink: boolean;
  /** The config's. */
  prices?: Prices;
  cache: CacheSetting;
  /** The entry under `models.providers`, with its `baseUrl` and `apiKey`. */
  providerSettings?: ProviderSettings;
}

const GUESSED_WINDOW = 200_000;
const USUAL_API = { anthropic: 'anthropic-messages', google: 'google-generative-ai' };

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

const OWN_HOST =
  /^(localhost|\[::1\]|(127|10|192\.168|172\.(1[6-9]|2\d|3[01])|100)\.[\d.]+|[^.]+|.*\.(local|lan|internal|ts\.net))$/;

/** A cost of zero in the config means free. For a server on the internet it is only what onboarding fills in. */
export function listedUnlessFree(settings: Settings, provider: string, id: string): Listed | undefined {
  const [{ baseUrl = '' } = {}, model] = listing(settings, provider, id);
  const isHosted = URL.canParse(baseUrl) && !OWN_HOST.test(new URL(baseUrl).hostname);
  return model?.cost && !isHosted ? undefined : listedModel(provider, id);
}

function windowFor(
  { agentId, row, served }: ModelUser,
  { provider, id }: Pick<Model, 'provider' | 'id'>,
  settings: Settings,
  { pruning: { readsModelTokens, capsWindow } }: Profile,
): Pick<Model, 'window' | 'windowSource'> {
  const [, listed] = listing(settings, provider, id);

  const told = served?.find((one) => fold(one.provider) === provider && one.id === id)?.window ?? 0;
  const known: [WindowSource, number | undefined][] = [
    ['config', (readsModelTokens && listed?.contextTokens) || listed?.contextWindow],
    ['gateway', told > 0 && told > (windowBudgetOf(id) ?? Infinity) ? undefined : told],
    // A row has the window of its last turn's model.
    ['row', (row.model ?? id) === id ? row.contextTokens : undefined],
  ];
  const fromList = (): [WindowSource, number] => {
    const tokens = windowBudgetOf(id) ?? listedModel(provider, id)?.window;
    return tokens ? ['table', tokens] : ['guess', GUESSED_WINDOW];
  };
  const [windowSource, window = 0] = known.find(([, tokens = 0]) => tokens > 0) ?? fromList();
  const agent = rosterOf(settings).find((one) => one.id === agentId);
  const cap = capsWindow && (agent?.contextTokens ?? settings.agents?.defaults?.contextTokens);
  return typeof cap === 'number' && cap > 0 && cap < window
    ? { window: cap, windowSource: 'config' }
    : { window, windowSource };
}

function namesOfModel(user: ModelUser, config: Config): Pick<Model, 'provider' | 'id'> {
  const [, provider = 'anthropic', id = ''] = /^(?:([^/]+)\/)?(.*)$/s.exec(chosenModel(user, config).trim()) ?? [];
  return { provider: fold(provider), id };
}

/** For those who ask of every session, and need no more of its model. */
export const windowOfSession = (
  user: ModelUser,
  config: Config,
  profile: Profile,
): Pick<Model, 'window' | 'windowSource'> => windowFor(user, namesOfModel(user, config), config.settings, profile);

/** The model of a session's next turn. */
export function modelOf(user: ModelUser, config: Config, profile: Profile): Model {
  const { settings } = config;
  const { provider, id } = namesOfModel(user, config);
  const [providerSettings, listed] = listing(settings, provider, id);
  const { lastCall } = user;
  const calledApi = fold(lastCall?.provider) === provider && lastCall?.model === id ? lastCall.api : undefined;
  const isOnAnthropicHost =
    provider === 'anthropic-vertex' || (provider === 'anthropic' && isOnOwnEndpoint({ provider, providerSettings }));
  return {
    provider,
    id,
    api: listed?.api ?? providerSettings?.api ?? calledApi ?? own(USUAL_API, provider) ?? 'openai-completions',
    ...windowFor(user, { provider, id }, settings, profile),
    maxTokens: listed?.maxTokens,
    mayThink: !listed || listed.reasoning === true,
    prices: configuredPrices(settings, provider, id),
    cache: cacheSettingOf(config, user.agentId, `${provider}/${id}`, {
      isOnAnthropicHost,
      hasDefaultParams: profile.pruning.hasDefaultParams,
    }),
    providerSettings,
  };
}

/** The session as it was for the call that gave `reply`, whatever model it has now. */
export function asCalled<User extends ModelUser>(user: User, reply: Message | undefined): User {
  if (!reply?.model) return user;
  return {
    ...user,
    lastCall: reply,
    row: { ...user.row, providerOverride: reply.provider, modelOverride: reply.model },
  };
}

/** Whether calls go to the provider itself, not to a proxy. */
export function isOnOwnEndpoint({ provider, providerSettings }: Pick<Model, 'provider' | 'providerSettings'>): boolean {
  const url = providerSettings?.baseUrl;
  return !url || (URL.canParse(url) && new URL(url).hostname === `api.${provider}.com`);
}
