import type { Config } from '../../config/config.ts';
import { OVERLAY_SOURCE, type Overlay } from '../../config/overlay.ts';
import { acceptsKey, configSnippet, OPENCLAW_PRUNING } from '../../config/spellings.ts';
import { BadInput } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { parseDuration } from '../../model/time.ts';
import { NATIVE_PRUNING } from '../../rules/profiles/pruning.ts';
import { type Policy, policyOf } from '../../rules/pruning/policy.ts';
import type { Installation } from '../../storage/installation.ts';
import { KNOB_NAMES, KNOBS, type Knob, type Tuning, type Value } from './knobs.ts';

type Rules = Pick<Installation, 'config' | 'profile'>;

const isAccepted = ({ profile }: Rules, knob: Knob): boolean => acceptsKey(profile.name, `${OPENCLAW_PRUNING}.${knob}`);

/** The knob's path inside the policy, as this release spells it. */
const spellingOf = ({ profile }: Rules, knob: Knob): string => knob.replace(/^tools/, profile.pruning.spelling.filters);

const isSame = (a: Value | undefined, b: Value): boolean => JSON.stringify(a) === JSON.stringify(b);

/** The knobs that `tuning` sets to something other than the config does. */
function tunedKnobs(rules: Rules, tuning: Tuning): Knob[] {
  const policy = policyOf(rules.config, rules.profile);
  return KNOB_NAMES.filter((knob) => tuning[knob] !== undefined && !isSame(tuning[knob], KNOBS[knob].read(policy)));
}

/** The settings of `tuning` that the release takes, as it spells them. */
export function overlaysOf(rules: Rules, tuning: Tuning, knobs: readonly Knob[] = KNOB_NAMES): Overlay[] {
  const { setting } = rules.profile.pruning.spelling;
  return knobs
    .filter((knob) => tuning[knob] !== undefined && isAccepted(rules, knob))
    .map((knob) => ({ path: `${setting}.${spellingOf(rules, knob)}`.split('.'), value: tuning[knob] }));
}

/** The config with these changes, or the config itself when they change nothing. */
export function supposing(rules: Rules, tuning: Tuning): Config {
  const overlays = overlaysOf(rules, tuning, tunedKnobs(rules, tuning));
  return overlays.length > 0 ? rules.config.with(overlays) : rules.config;
}

const isOfPolicy = ({ path }: Overlay): boolean =>
  [OPENCLAW_PRUNING, NATIVE_PRUNING].some((setting) => `${path.join('.')}.`.startsWith(`${setting}.`));

/** What would make the saved config say what is supposed: `--set`'s pruning settings, and `tuning`. */
export function ownPolicyChanges(installation: Installation, tuning: Tuning): Overlay[] {
  const { config, options } = installation;
  const given = (options.overlays ?? []).filter(isOfPolicy);
  const [fault] = given.length > 0 ? ignoredSettings(config) : [];
  if (fault)
    throw new BadInput('invalid-config', t`The config is not changed. ${fault}`, t`Correct --set, and ask again.`);
  return [...given, ...overlaysOf(installation, tuning, tunedKnobs(installation, tuning))];
}

/** Settings that were meant to have a say in pruning, or were given with `--set`, and have none. */
export function ignoredSettings({ problems, settings }: Config): string[] {
  const rejected = problems.filter(({ message, file }) => file === OVERLAY_SOURCE || /pruning/i.test(message));
  const ttl = settings.session?.pruning?.ttl ?? settings.agents?.defaults?.contextPruning?.ttl;
  const isTtlUnread = ttl !== undefined && parseDuration(ttl) === undefined;
  return [
    ...rejected.map(({ message, fix }) => `${message} ${fix}`),
    ...(isTtlUnread ? [t`The ttl "${ttl}" is not a duration, so it counts as 5m. Write 90s, 5m or 1h30m.`] : []),
  ];
}

/** Config text for a policy: its mode, its TTL and whatever else is not the default, as this release takes them. */
export function policySnippet(rules: Rules, policy: Policy): string {
  const defaults = policyOf({ ...rules.config, settings: {}, env: {} }, rules.profile);
  const written: Record<string, Value | Record<string, Value>> = {};
  for (const knob of KNOB_NAMES.filter((one) => isAccepted(rules, one))) {
    const value = KNOBS[knob].read(policy);
    if (knob !== 'mode' && knob !== 'ttl' && isSame(KNOBS[knob].read(defaults), value)) continue;
    const [key = '', inner] = spellingOf(rules, knob).split('.');
    written[key] = inner ? Object.assign({}, written[key], { [inner]: value }) : value;
  }
  return configSnippet(rules.profile.pruning.spelling.setting, written);
}

/** A row of the policy editor. */
export interface KnobState {
  knob: Knob;
  /** As this release spells it. */
  name: string;
  value: Value;
  /** What the config says, where that differs. */
  configured?: Value;
  /** Why it cannot be changed. */
  fixed?: string;
}

export function knobStates(rules: Rules, policy: Policy): KnobState[] {
  const configuredPolicy = policyOf(rules.config, rules.profile);
  const editableFirst = KNOB_NAMES.toSorted((a, b) => Number(isAccepted(rules, b)) - Number(isAccepted(rules, a)));
  return editableFirst.map((knob) => {
    const [value, configured] = [KNOBS[knob].read(policy), KNOBS[knob].read(configuredPolicy)];
    return {
      knob,
      name: spellingOf(rules, knob),
      value,
      configured: isSame(value, configured) ? undefined : configured,
      fixed: isAccepted(rules, knob) ? undefined : t`fixed in ${rules.profile.name}`,
    };
  });
}
