import type { Settings } from '../config/schema.ts';
import { t } from '../model/language.ts';
import { fold, own } from '../model/lenient.ts';
import { DROP_POLICIES, type DropPolicy, QUEUE_MODES, type QueueMode } from '../model/queue.ts';
import { deliveryOf, originOf, type Row } from '../model/session.ts';
import { channelOfKey } from './keys.ts';
import type { Profile } from './profiles/profile.ts';

const DEFAULT_CAP = 20;
const DEFAULT_CONCURRENT = 4;
const OLD_SPELLINGS: Record<string, QueueMode> = { queue: 'steer', 'steer+backlog': 'steer-backlog' };

export interface QueuePolicy {
  mode: QueueMode;
  /** Where the mode comes from, in words: `/queue`, a setting, or the default. */
  source: string;
  /** The setting that decided the mode, if one did. */
  setting?: string;
  /** Set when the mode was written in a retired spelling. */
  warning?: string;
  debounceMs: number;
  cap: number;
  drop: DropPolicy;
}

export const queueModeNamed = (word: string | undefined): QueueMode | undefined =>
  own(OLD_SPELLINGS, fold(word)) ?? QUEUE_MODES.find((mode) => mode === fold(word));

export const dropPolicyNamed = (word: string | undefined): DropPolicy | undefined =>
  DROP_POLICIES.find((policy) => policy === fold(word));

/** What happens to a message that finds the session busy. The channel defaults to the one the row last saw. */
export function queuePolicy(
  { key, row, channel }: { key: string; row: Row; channel?: string },
  settings: Settings,
  profile: Profile,
): QueuePolicy {
  const rules = profile.engine.queue;
  const queue = settings.messages?.queue ?? {};
  const via = fold(channel ?? deliveryOf(row).channel ?? row.channel ?? originOf(row)?.provider ?? channelOfKey(key));
  const layers: [written: string | undefined, setting?: string][] = [
    [row.queueMode],
    [own(queue.byChannel, via), `messages.queue.byChannel.${via}`],
    [queue.mode, 'messages.queue.mode'],
  ];
  const [written, setting] = layers.find(([mode]) => queueModeNamed(mode)) ?? [];
  const named = queueModeNamed(written) ?? rules.mode;
  const mode = named === 'steer-backlog' && !rules.hasBacklog ? 'followup' : named;
  return {
    mode,
    source: setting ?? (written ? t`/queue in this session` : t`the default`),
    setting,
    warning: written && fold(written) !== mode ? t`"${written}" is a retired spelling of "${mode}".` : undefined,
    debounceMs: row.queueDebounceMs ?? own(queue.debounceMsByChannel, via) ?? queue.debounceMs ?? rules.debounceMs,
    cap: Math.max(1, row.queueCap ?? queue.cap ?? DEFAULT_CAP),
    drop: dropPolicyNamed(row.queueDrop) ?? queue.drop ?? 'summarize',
  };
}

/** How many turns may run at once, across all sessions. */
export const maxConcurrent = ({ agents }: Settings): number => agents?.defaults?.maxConcurrent ?? DEFAULT_CONCURRENT;
