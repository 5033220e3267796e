import type { Config } from '../../config/config.ts';
import { KNOBS, type Knob, parseKnob, type Tuning, type Value, valueText } from '../../inspect/context/knobs.ts';
import { type KnobState, supposing } from '../../inspect/context/what-if.ts';
import { BadInput } from '../../model/errors.ts';
import { parseTime } from '../../model/time.ts';
import { type Policy, policyOf } from '../../rules/pruning/policy.ts';
import type { PromptOptions } from '../input/prompt.ts';
import type { Shell } from '../shell/pane.ts';
import { remembered } from './remembered.ts';

interface Supposed {
  tuning: Tuning;
  /** An offset or a time, as typed. */
  clock?: string;
  window?: number;
}

const NOTHING: Supposed = { tuning: {} };

function parseClock(text: string): string | undefined {
  if (text === '' || text === 'now') return undefined;
  const clock = [text, `+${text}`].find((one) => parseTime(one, 0) !== undefined);
  if (clock) return clock;
  throw new BadInput('bad-time', `"${text}" is not a time.`, 'Write an offset (+10m, -2h) or 2026-03-16T09:10.');
}

function parseWindow(text: string): number | undefined {
  if (text === '') return undefined;
  const [, digits, thousands] = /^([1-9]\d{0,8})(k)?$/i.exec(text.replaceAll(',', '')) ?? [];
  if (digits) return Number(digits) * (thousands ? 1000 : 1);
  throw new BadInput('bad-window', `"${text}" is not a number of tokens.`, 'Write 200000 or 200k.');
}

/** What the operator supposes to be different. It stays while the selection moves, and is never saved. */
export class Supposer {
  supposed = NOTHING;
  private readonly configFor = remembered<Config>();

  constructor(private readonly shell: Shell) {}

  get config(): Config {
    const [{ installation }, { tuning }] = [this.shell, this.supposed];
    return this.configFor([installation.config, tuning], () => supposing(installation, tuning));
  }

  get policy(): Policy {
    return policyOf(this.config, this.shell.installation.profile);
  }

  get supposesAnything(): boolean {
    const { clock, window } = this.supposed;
    return this.config !== this.shell.installation.config || clock !== undefined || window !== undefined;
  }

  timeFrom(realTime: number): number {
    return parseTime(this.supposed.clock ?? '', realTime) ?? realTime;
  }

  forget(): void {
    this.supposed = NOTHING;
  }

  togglePruning(): void {
    this.supposed = this.tuned('mode', this.policy.enabled ? 'off' : 'cache-ttl');
  }

  nudge({ knob, value }: KnobState, direction: 1 | -1): void {
    const nudged = KNOBS[knob].nudge?.(value, direction);
    if (nudged !== undefined) this.supposed = this.tuned(knob, nudged);
  }

  askForKnob({ knob, name, value }: KnobState): Promise<void> {
    const options = { label: name, initial: valueText(value), help: KNOBS[knob].expected };
    return this.ask(options, (text) => this.tuned(knob, parseKnob(knob, text)));
  }

  askForClock(): Promise<void> {
    const offers = [
      { value: `+${this.policy.ttl}`, detail: 'when the TTL has run out' },
      { value: 'now', detail: 'the real clock' },
    ];
    const suggest = (text: string): typeof offers => (text === '' ? offers : []);
    const options = { label: 'move the clock', help: '+10m, -2h or 2026-03-16T09:10', suggest, picks: true };
    return this.ask(options, (text) => ({ ...this.supposed, clock: parseClock(text) }));
  }

  askForWindow(): Promise<void> {
    const options = { label: 'context window', help: "tokens, such as 200k; nothing for the model's own" };
    return this.ask(options, (text) => ({ ...this.supposed, window: parseWindow(text) }));
  }

  /** A setting would show no effect while pruning is off, so tuning one switches it on. */
  private tuned(knob: Knob, value: Value): Supposed {
    return { ...this.supposed, tuning: { ...this.supposed.tuning, mode: 'cache-ttl', [knob]: value } };
  }

  /** The bars follow the text as it is typed. Cancelling, or a bad answer, puts everything back. */
  private async ask(options: PromptOptions, suppose: (text: string) => Supposed): Promise<void> {
    const before = this.supposed;
    const onChange = (text: string): void => {
      this.supposed = before;
      try {
        this.supposed = suppose(text.trim());
      } catch {
        // Half-typed text is no mistake yet.
      }
    };
    const answer = await this.shell.prompt({ ...options, onChange });
    this.supposed = before;
    if (answer !== undefined) this.supposed = suppose(answer.trim());
  }
}
