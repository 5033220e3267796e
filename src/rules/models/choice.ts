import type { Config } from '../../config/config.ts';
import type { Settings } from '../../config/schema.ts';
import { fold, isRecord, own } from '../../model/lenient.ts';
import type { Message } from '../../model/message.ts';
import { deliveryOf, originOf, type Session } from '../../model/session.ts';
import { rosterOf } from '../agents.ts';
import { channelOfKey, kindOf, restOfKey } from '../keys.ts';
import { BUILT_IN_ALIASES } from './table.ts';

/** A model in a running gateway's catalogue. */
export interface ServedModel {
  provider: string;
  id: string;
  window: number;
}

/** A session, and what is known of its model from outside its row. */
export interface ModelUser extends Pick<Session, 'agentId' | 'row'> {
  key?: string;
  lastCall?: Pick<Message, 'provider' | 'model' | 'api'>;
  served?: readonly ServedModel[];
}

const DEFAULT_MODEL = 'anthropic/claude-sonnet-4-6';
const DEFAULT_OPENAI_MODEL = 'openai/gpt-5.2';

const reference = (provider: string | undefined, id: string | undefined): string | undefined =>
  id && provider ? `${provider}/${id}` : id;

export const recordIn = (value: unknown, key: string | undefined): Record<string, unknown> | undefined => {
  const found = own(isRecord(value) ? value : undefined, key);
  return isRecord(found) ? found : undefined;
};

/** The names that `channels.modelByChannel` may list a chat under, the most specific first. */
function chatNames({ key = '', row }: ModelUser): unknown[] {
  const peer = /(?:^|:)(?:direct|dm|group|channel):(.+)$/.exec(restOfKey(key))?.[1];
  const ids = [peer, peer?.replace(/:(thread|topic):.*$/, '')];
  if (kindOf(key, row) === 'group') return [...ids, row.groupId, row.groupChannel, row.subject];
  const from = originOf(row)?.from;
  return [...ids, from, from?.replace(/^[^:]+:/, ''), deliveryOf(row).to];
}

function channelChoice(user: ModelUser, { channels }: Settings): string | undefined {
  if (!channels?.modelByChannel) return undefined;
  const channel = channelOfKey(user.key ?? '') ?? deliveryOf(user.row).channel ?? originOf(user.row)?.provider;
  const pinned = Object.entries(recordIn(channels.modelByChannel, fold(channel)) ?? {});
  const plain = (name: string): string => fold(name).replace(/^#/, '');
  return [...chatNames(user), '*']
    .map((name) => typeof name === 'string' && pinned.find(([listed]) => plain(listed) === plain(name))?.[1])
    .find((model) => typeof model === 'string');
}

function agentChoice({ agentId }: ModelUser, { agents }: Settings): string | undefined {
  const primaries = [rosterOf({ agents }).find(({ id }) => id === agentId)?.model, agents?.defaults?.model];
  return primaries.map((model) => (typeof model === 'string' ? model : model?.primary)).find(Boolean);
}

function withoutAlias(name: string, { agents }: Settings, lastUsed: string | undefined): string {
  const alias = fold(name);
  const known = Object.entries(recordIn(agents?.defaults, 'models') ?? {});
  const written = known.find(([, entry]) => isRecord(entry) && fold(`${entry.alias ?? ''}`) === alias)?.[0];
  const builtIn = own(BUILT_IN_ALIASES, alias);
  // Each release points its aliases at its own newest models, and a call shows which those are.
  return written ?? (builtIn && lastUsed?.includes(`-${alias}-`) ? lastUsed : builtIn) ?? name;
}

/** `provider/id` of a session's next turn: its override, its chat's, its agent's, or the one it used last. */
export function chosenModel(user: ModelUser, { settings, env }: Config): string {
  const { row, lastCall } = user;
  const lastUsed = reference(row.modelProvider, row.model) ?? reference(lastCall?.provider, lastCall?.model);
  const named =
    reference(row.providerOverride, row.modelOverride) ?? channelChoice(user, settings) ?? agentChoice(user, settings);
  const [provider, { models = [] } = {}] = Object.entries(settings.models?.providers ?? {})[0] ?? [];
  return (
    (named && withoutAlias(named, settings, lastUsed)) ??
    lastUsed ??
    reference(provider, models[0]?.id) ??
    (env.OPENAI_API_KEY && !env.ANTHROPIC_API_KEY ? DEFAULT_OPENAI_MODEL : DEFAULT_MODEL)
  );
}
