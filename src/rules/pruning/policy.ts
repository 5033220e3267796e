import type { Config } from '../../config/config.ts';
import type { PruningSettings } from '../../config/schema.ts';
import { OPENCLAW_PRUNING } from '../../config/spellings.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { MINUTE, parseDuration } from '../../model/time.ts';
import { isOnOwnEndpoint, type Model } from '../model.ts';
import { credentialFor } from '../models/credentials.ts';
import type { Profile } from '../profiles/profile.ts';
import { NATIVE_PRUNING } from '../profiles/pruning.ts';

/** The pruning settings with every default filled in. */
export interface Policy {
  enabled: boolean;
  /** The setting that decides `enabled`: undefined when none is written. */
  modeSetting?: string;
  /** As written, and in milliseconds. */
  ttl: string;
  ttlMs: number;
  keepLastAssistants: number;
  softTrimRatio: number;
  hardClearRatio: number;
  minPrunableToolChars: number;
  softTrim: { maxChars: number; headChars: number; tailChars: number };
  hardClear: { enabled: boolean; placeholder: string };
  tools: { allow: string[]; deny: string[] };
}

/** Where both spellings are written, `session.pruning` wins field by field. */
export function policyOf(config: Config, profile: Profile): Policy {
  const native: PruningSettings = config.settings.session?.pruning ?? {};
  const openclaw: PruningSettings = config.settings.agents?.defaults?.contextPruning ?? {};
  const written = { ...openclaw, ...native };
  const isImplied = !written.mode && credentialFor(config, profile.pruning.onByDefaultFor);
  const ttl = written.ttl ?? (isImplied ? '1h' : '5m');
  const ttlMs = parseDuration(ttl);
  const { enabled = true, placeholder } = { ...openclaw.hardClear, ...native.hardClear };
  const { allow = [], deny = [] } = {
    ...openclaw.tools,
    ...openclaw.toolFilters,
    ...native.tools,
    ...native.toolFilters,
  };
  return {
    enabled: written.mode === 'cache-ttl' || Boolean(isImplied),
    modeSetting: written.mode && `${native.mode ? NATIVE_PRUNING : OPENCLAW_PRUNING}.mode`,
    ttl: ttlMs === undefined ? '5m' : ttl,
    ttlMs: ttlMs ?? 5 * MINUTE,
    keepLastAssistants: written.keepLastAssistants ?? 3,
    softTrimRatio: written.softTrimRatio ?? 0.3,
    hardClearRatio: written.hardClearRatio ?? 0.5,
    minPrunableToolChars: written.minPrunableToolChars ?? 50_000,
    softTrim: { maxChars: 4000, headChars: 1500, tailChars: 1500, ...openclaw.softTrim, ...native.softTrim },
    hardClear: { enabled, placeholder: placeholder?.trim() || '[Old tool result content cleared]' },
    tools: { allow: allow.map(fold).filter(Boolean), deny: deny.map(fold).filter(Boolean) },
  };
}

/** Who would prune this model's requests: clawscope or OpenClaw (`local`), the provider itself, or nobody. */
export type Pruner = 'local' | 'provider' | 'nobody';

export function prunerOf(model: Model, config: Config, profile: Profile): Pruner {
  const { eligible, leavesItToAnthropic } = profile.pruning;
  const isEligible = eligible.some(
    (route) =>
      (route.provider?.test(model.provider) ?? true) &&
      (route.model?.test(fold(model.id)) ?? true) &&
      (route.api ?? model.api) === model.api &&
      (!route.ownEndpoint || isOnOwnEndpoint(model)),
  );
  if (!isEligible) return 'nobody';
  const written = model.providerSettings?.apiKey;
  const hasKey = written
    ? typeof written !== 'string' || !written.startsWith('sk-ant-oat')
    : credentialFor(config, ['anthropic']) === 'api_key';
  return leavesItToAnthropic && model.provider === 'anthropic' && isOnOwnEndpoint(model) && hasKey
    ? 'provider'
    : 'local';
}

/** Only `*` is special. Matching piece by piece takes linear time, whatever the pattern. */
function matches(pattern: string, name: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return name === first;
  let from = first.length;
  for (const middle of rest) {
    const at = name.indexOf(middle, from);
    if (at < 0) return false;
    from = at + middle.length;
  }
  return name.startsWith(first) && name.endsWith(last) && from <= name.length - last.length;
}

/** Why the tool filters spare this tool's results, if they do. */
export function filterReason({ tools }: Policy, toolName: string | undefined): string | undefined {
  const fits = (pattern: string): boolean => matches(pattern, fold(toolName));
  const denial = tools.deny.find(fits);
  if (denial !== undefined) return t`denied by "${denial}"`;
  return tools.allow.length === 0 || tools.allow.some(fits) ? undefined : t`not on the allow list`;
}
