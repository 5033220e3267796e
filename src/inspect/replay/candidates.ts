import { groupedBy } from '../../model/collections.ts';
import { fold } from '../../model/lenient.ts';
import { sumOf } from '../../model/numbers.ts';
import type { Retention } from '../../rules/models/cache.ts';
import { filterReason, type Policy, policyOf } from '../../rules/pruning/policy.ts';
import { contentSize, PLAIN } from '../../rules/pruning/size.ts';
import type { Installation } from '../../storage/installation.ts';
import type { Tuning } from '../context/knobs.ts';
import { supposing } from '../context/what-if.ts';
import { ttlsWith } from './replay.ts';
import { type Trial, trialOf } from './scenario.ts';
import type { Segment } from './segments.ts';
import { roundSettingsOf } from './simulation.ts';

const TTLS = ['5m', '15m', '1h'];
export const RETENTIONS_TRIED: readonly Retention[] = ['short', 'long'];
const MOST_TOOLS_SPARED = 4;

/** Beside the configured settings: never clearing, keeping more of each result, starting later, starting sooner. */
const TUNINGS: readonly Tuning[] = [
  { 'hardClear.enabled': false },
  { 'softTrim.maxChars': 8000, 'softTrim.headChars': 3000, 'softTrim.tailChars': 3000 },
  { softTrimRatio: 0.5, hardClearRatio: 0.7 },
  { softTrimRatio: 0.15, hardClearRatio: 0.3 },
];

export interface Candidate extends Trial {
  tuning: Tuning;
}

/** The tools whose results a round could trim here, the bulkiest first. */
function bulkyTools({ entries }: Segment, policy: Policy): string[] {
  const results = entries.flatMap(({ message }) => {
    if (message?.role !== 'toolResult' || !message.toolName || filterReason(policy, message.toolName)) return [];
    const size = contentSize(message, PLAIN);
    return size > policy.softTrim.maxChars ? { tool: fold(message.toolName), size } : [];
  });
  return [...groupedBy(results, ({ tool }) => tool)]
    .map(([tool, all]) => ({ tool, size: sumOf(all, ({ size }) => size) }))
    .sort((a, b) => b.size - a.size)
    .map(({ tool }) => tool);
}

/** The policies that a recommendation chooses from. Only settings that the release accepts are varied. */
export class Candidates {
  readonly off: Candidate;
  /** The configured settings at each TTL. */
  readonly plain: Candidate[];
  readonly all: Candidate[];
  private readonly policy: Policy;
  private readonly spared = new Set<string>();

  constructor(private readonly rules: Pick<Installation, 'config' | 'profile'>) {
    this.policy = policyOf(rules.config, rules.profile);
    this.off = { ...trialOf(roundSettingsOf(rules), null, 0, RETENTIONS_TRIED), tuning: {} };
    this.plain = this.atEachTtl({});
    const accepted = TUNINGS.filter((tuning) => supposing(rules, tuning) !== rules.config);
    this.all = [this.off, ...this.plain, ...accepted.flatMap((tuning) => this.atEachTtl(tuning))];
  }

  get configured(): Candidate {
    return (this.policy.enabled && this.plain.find(({ ttl }) => ttl === this.policy.ttl)) || this.off;
  }

  /** Sparing a tool made no difference before its first long result, so such a policy can join on the way. */
  for(segment: Segment): Candidate[] {
    if (this.spared.size === MOST_TOOLS_SPARED) return this.all;
    const unseen = bulkyTools(segment, this.policy).filter((tool) => !this.spared.has(tool));
    for (const tool of unseen.slice(0, MOST_TOOLS_SPARED - this.spared.size)) {
      this.spared.add(tool);
      const tuning = { 'tools.deny': [...this.policy.tools.deny, tool] };
      const settings = roundSettingsOf(this.rules, tuning);
      // Had a short result of this tool been cleared already, the tally would not be this policy's.
      if (this.plain.some(({ tally }) => [...tally.losses.keys()].some((name) => fold(name) === tool))) continue;
      this.all.push(...this.plain.map((one) => ({ ...one, settings, tuning, tally: structuredClone(one.tally) })));
    }
    return this.all;
  }

  private atEachTtl(tuning: Tuning): Candidate[] {
    const settings = roundSettingsOf(this.rules, tuning);
    return ttlsWith(TTLS, this.policy).map(({ ttl, ttlMs }) => ({
      ...trialOf(settings, ttl, ttlMs, RETENTIONS_TRIED),
      tuning,
    }));
  }
}
