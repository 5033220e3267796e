import { BadInput } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { parseDuration } from '../../model/time.ts';
import type { Policy } from '../../rules/pruning/policy.ts';

export type Value = string | number | boolean | string[];

/** How a kind of value is typed, and what a nudge up or down makes of it. */
interface Kind {
  expected: string;
  parse(text: string): Value | undefined;
  nudge?(value: Value, direction: 1 | -1): Value;
}

const oneOf = (...choices: [Value, Value]): Kind => ({
  expected: choices.join(t` or `),
  parse: (text) => choices.find((choice) => `${choice}` === text),
  nudge: (value) => choices[value === choices[0] ? 1 : 0],
});

const count = (step: number): Kind => ({
  expected: t`a whole number`,
  parse: (text) => (/^\d[\d,]{0,11}$/.test(text) ? Number(text.replaceAll(',', '')) : undefined),
  nudge: (value, direction) => Math.max(0, Number(value) + step * direction),
});

const RATIO: Kind = {
  expected: t`a ratio from 0 to 1`,
  parse: (text) => (/^(0?\.\d+|0|1(\.0*)?)$/.test(text) ? Number(text) : undefined),
  nudge: (value, direction) => Math.max(0, Math.min(100, Math.round(Number(value) * 100) + 5 * direction)) / 100,
};

const USUAL_TTLS = ['30s', '1m', '2m', '5m', '10m', '15m', '30m', '1h', '2h', '6h', '24h'];

const DURATION: Kind = {
  expected: t`a duration such as 90s, 5m or 1h`,
  parse: (text) => (parseDuration(text) === undefined ? undefined : text),
  nudge(value, direction) {
    const beyond = USUAL_TTLS.filter(
      (ttl) => Math.sign((parseDuration(ttl) ?? 0) - (parseDuration(`${value}`) ?? 0)) === direction,
    );
    return beyond.at(direction > 0 ? 0 : -1) ?? value;
  },
};

const TEXT: Kind = { expected: t`some text`, parse: (text) => text || undefined };
const NAMES: Kind = { expected: t`tool names, such as exec, web_*`, parse: (text) => text.match(/[^\s,]+/g) ?? [] };

const knob = (read: (policy: Policy) => Value, kind: Kind, meaning: string) => ({ read, ...kind, meaning });

/** The settings that can be tried out, by OpenClaw's names for them. */
export const KNOBS = {
  mode: knob((p) => (p.enabled ? 'cache-ttl' : 'off'), oneOf('cache-ttl', 'off'), t`whether to prune`),
  ttl: knob((p) => p.ttl, DURATION, t`idle time before pruning runs`),
  keepLastAssistants: knob((p) => p.keepLastAssistants, count(1), t`replies whose results stay`),
  softTrimRatio: knob((p) => p.softTrimRatio, RATIO, t`trim from this fill`),
  hardClearRatio: knob((p) => p.hardClearRatio, RATIO, t`clear down to this fill`),
  minPrunableToolChars: knob((p) => p.minPrunableToolChars, count(10_000), t`clear only from this much`),
  'softTrim.maxChars': knob((p) => p.softTrim.maxChars, count(1000), t`trim results over this`),
  'softTrim.headChars': knob((p) => p.softTrim.headChars, count(250), t`kept at the start`),
  'softTrim.tailChars': knob((p) => p.softTrim.tailChars, count(250), t`kept at the end`),
  'hardClear.enabled': knob((p) => p.hardClear.enabled, oneOf(true, false), t`whether to clear`),
  'hardClear.placeholder': knob((p) => p.hardClear.placeholder, TEXT, t`sent for a cleared result`),
  'tools.allow': knob((p) => p.tools.allow, NAMES, t`prune only these`),
  'tools.deny': knob((p) => p.tools.deny, NAMES, t`never prune these`),
};

export type Knob = keyof typeof KNOBS;
export type Tuning = Partial<Record<Knob, Value>>;

export const KNOB_NAMES = Object.keys(KNOBS) as Knob[];

export const valueText = (value: Value): string => (Array.isArray(value) ? value.join(', ') : `${value}`);

export function parseKnob(name: Knob, text: string): Value {
  const value = KNOBS[name].parse(text.trim());
  if (value !== undefined) return value;
  throw new BadInput('bad-setting', t`"${text}" is no value for ${name}.`, t`Write ${KNOBS[name].expected}.`);
}
