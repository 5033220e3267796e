import { useMemo, useState } from 'react';
import type { Config } from '../../config/config.ts';
import { KNOBS, type Knob, parseKnob, type Tuning, type Value, valueText } from '../../inspect/context/knobs.ts';
import { type KnobState, supposing } from '../../inspect/context/what-if.ts';
import { BadInput } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { parseTime } from '../../model/time.ts';
import { type Policy, policyOf } from '../../rules/pruning/policy.ts';
import type { PromptOptions } from '../dialogs/types.ts';
import { useStateFor } from '../hooks/use-state-for.ts';
import { useInstallation } from '../hooks/use-stores.ts';
import { useShell } from '../shell/contexts.ts';

interface Changes {
  tuning: Tuning;
  /** An offset or a time, as typed. */
  clock?: string;
  window?: number;
}

export interface WhatIf extends Changes {
  config: Config;
  policy: Policy;
  isActive: boolean;
  /** The policy is not the configured one. */
  isTuned: boolean;
  undo(): void;
  togglePruning(): void;
  nudge(knob: KnobState, direction: 1 | -1): void;
  askForKnob(knob: KnobState): Promise<void>;
  askForClock(): Promise<void>;
  askForWindow(): Promise<void>;
}

const NONE: Changes = { tuning: {} };

function parseClock(text: string): string | undefined {
  if (text === '' || text === 'now') return undefined;
  const clock = [text, `+${text}`].find((one) => parseTime(one, 0) !== undefined);
  if (clock) return clock;
  throw new BadInput('bad-time', t`"${text}" is not a time.`, t`Write an offset (+10m, -2h) or 2026-03-16T09:10.`);
}

function parseWindow(text: string): number | undefined {
  if (text === '') return undefined;
  const [, digits, thousands] = /^([1-9]\d{0,8})(k)?$/i.exec(text.replaceAll(',', '')) ?? [];
  if (digits) return Number(digits) * (thousands ? 1000 : 1);
  throw new BadInput('bad-window', t`"${text}" is not a number of tokens.`, t`Write 200000 or 200k.`);
}

/** What the operator supposes to be different. It stays while the selection moves, and is never saved. */
export function useWhatIf(): WhatIf {
  const { prompt } = useShell();
  const [rules] = useStateFor([useInstallation().config], useInstallation());
  const [changes, setChanges] = useState(NONE);
  const config = useMemo(() => supposing(rules, changes.tuning), [rules, changes.tuning]);
  const policy = useMemo(() => policyOf(config, rules.profile), [config, rules]);

  /** A setting would show no effect while pruning is off, so tuning one switches it on. */
  const tuned = (knob: Knob, value: Value): Changes => ({
    ...changes,
    tuning: { ...changes.tuning, mode: 'cache-ttl', [knob]: value },
  });

  /** The bars follow the text as it is typed. Cancelling, or a bad answer, puts everything back. */
  async function ask(options: PromptOptions, read: (text: string) => Changes): Promise<void> {
    const onChange = (text: string): void => {
      try {
        setChanges(read(text.trim()));
      } catch {
        // Half-typed text is no mistake yet.
        setChanges(changes);
      }
    };
    const answer = await prompt({ ...options, onChange });
    setChanges(changes);
    if (answer !== undefined) setChanges(read(answer.trim()));
  }

  return {
    ...changes,
    config,
    policy,
    isActive: config !== rules.config || changes.clock !== undefined || changes.window !== undefined,
    isTuned: config !== rules.config,
    undo: () => setChanges(NONE),
    togglePruning: () => setChanges(tuned('mode', policy.enabled ? 'off' : 'cache-ttl')),
    nudge({ knob, value }, direction) {
      const nudged = KNOBS[knob].nudge?.(value, direction);
      if (nudged !== undefined) setChanges(tuned(knob, nudged));
    },
    askForKnob: ({ knob, name, value }) =>
      ask({ label: name, initial: valueText(value), help: KNOBS[knob].expected }, (text) =>
        tuned(knob, parseKnob(knob, text)),
      ),
    askForClock() {
      const offers = [
        { value: `+${policy.ttl}`, detail: t`when the TTL has run out` },
        { value: 'now', detail: t`the real clock` },
      ];
      const suggest = (text: string): typeof offers => (text === '' ? offers : []);
      const options = { label: t`move the clock`, help: t`+10m, -2h or 2026-03-16T09:10`, suggest, picks: true };
      return ask(options, (text) => ({ ...changes, clock: parseClock(text) }));
    },
    askForWindow: () =>
      ask({ label: t`context window`, help: t`tokens, such as 200k; nothing for the model's own` }, (text) => ({
        ...changes,
        window: parseWindow(text),
      })),
  };
}
