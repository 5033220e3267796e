import type { Config } from '../../config/config.ts';
import { acceptsKey, configSnippet, OPENCLAW_PRUNING } from '../../config/spellings.ts';
import { PRUNING_RULES } from '../../rules/profiles/pruning.ts';
import { type Policy, policyOf } from '../../rules/pruning/policy.ts';
import type { Installation } from '../../storage/installation.ts';

type Rules = Pick<Installation, 'config' | 'profile'>;
export type Value = string | number | boolean | string[];

/** The settings that can be tried out, by OpenClaw's names for them. */
export const KNOBS = {
  mode: ({ enabled }) => (enabled ? 'cache-ttl' : 'off'),
  ttl: ({ ttl }) => ttl,
  keepLastAssistants: ({ keepLastAssistants }) => keepLastAssistants,
  softTrimRatio: ({ softTrimRatio }) => softTrimRatio,
  hardClearRatio: ({ hardClearRatio }) => hardClearRatio,
  minPrunableToolChars: ({ minPrunableToolChars }) => minPrunableToolChars,
  'softTrim.maxChars': ({ softTrim }) => softTrim.maxChars,
  'softTrim.headChars': ({ softTrim }) => softTrim.headChars,
  'softTrim.tailChars': ({ softTrim }) => softTrim.tailChars,
  'hardClear.enabled': ({ hardClear }) => hardClear.enabled,
  'hardClear.placeholder': ({ hardClear }) => hardClear.placeholder,
  'tools.allow': ({ tools }) => tools.allow,
  'tools.deny': ({ tools }) => tools.deny,
} satisfies Record<string, (policy: Policy) => Value>;

export type Knob = keyof typeof KNOBS;
export type Tuning = Partial<Record<Knob, Value>>;

export const KNOB_NAMES = Object.keys(KNOBS) as Knob[];

export const isAccepted = ({ profile }: Rules, knob: Knob): boolean =>
  acceptsKey(profile.name, `${OPENCLAW_PRUNING}.${knob}`);

/** The knob's path inside the policy, as this release spells it. */
export const spellingOf = ({ profile }: Rules, knob: Knob): string =>
  knob.replace(/^tools/, PRUNING_RULES[profile.name].spelling.filters);

const isSame = (a: Value | undefined, b: Value): boolean => JSON.stringify(a) === JSON.stringify(b);

/** The knobs that `tuning` sets to something other than the config does. */
export function tunedKnobs(rules: Rules, tuning: Tuning): Knob[] {
  const policy = policyOf(rules.config, rules.profile);
  return KNOB_NAMES.filter((knob) => tuning[knob] !== undefined && !isSame(tuning[knob], KNOBS[knob](policy)));
}

/** The config with these changes, or the config itself when they change nothing. */
export function supposing(rules: Rules, tuning: Tuning): Config {
  const { setting } = PRUNING_RULES[rules.profile.name].spelling;
  const overlays = tunedKnobs(rules, tuning)
    .filter((knob) => isAccepted(rules, knob))
    .map((knob) => ({ path: `${setting}.${spellingOf(rules, knob)}`.split('.'), value: tuning[knob] }));
  return overlays.length > 0 ? rules.config.with(overlays) : rules.config;
}

/** Config text for a policy: its mode, its TTL and whatever else is not the default, as this release takes them. */
export function policySnippet(rules: Rules, policy: Policy): string {
  const defaults = policyOf({ ...rules.config, settings: {}, env: {} }, rules.profile);
  const written: Record<string, Value | Record<string, Value>> = {};
  for (const knob of KNOB_NAMES.filter((one) => isAccepted(rules, one))) {
    const value = KNOBS[knob](policy);
    if (knob !== 'mode' && knob !== 'ttl' && isSame(KNOBS[knob](defaults), value)) continue;
    const [key = '', inner] = spellingOf(rules, knob).split('.');
    written[key] = inner ? Object.assign({}, written[key], { [inner]: value }) : value;
  }
  return configSnippet(PRUNING_RULES[rules.profile.name].spelling.setting, written);
}
