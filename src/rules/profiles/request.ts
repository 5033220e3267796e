import type { ProfileName } from '../../model/release.ts';
import { isAtLeast } from '../../model/release.ts';

const OPENING = ['excluded', 'fold-unanswered', 'injected', 'silent-replies'] as const;
const ORDERING = ['pairing', 'merge-assistants', 'merge-users', 'quiet-heartbeats'] as const;
const GUARDS = ['half-window-guard', 'result-cap', 'total-cap', 'old-images'] as const;
const CLOSING = ['turn-ids', 'other-thinking', 'failed-calls'] as const;

/** What happens between the transcript and the wire, in order. `rules/request/steps.ts` says what each name does. */
export const REQUEST_STEPS = {
  native: [
    'excluded',
    'injected',
    'old-thinking',
    'pairing',
    'speaker-names',
    'local-times',
    'merge-users',
    'history-limit',
    'pruning',
    'window-guard',
    'failed-calls',
  ],
  '2026.3': [
    'excluded',
    'drop-unanswered',
    'old-thinking',
    'tool-ids',
    'pairing',
    'merge-users',
    'hard-history-limit',
    'seen-images',
    'pruning',
    'window-guard',
    'total-guard',
    'failed-calls',
  ],
  '2026.5': [
    ...OPENING,
    'empty-failures',
    'unwanted-thinking',
    'foreign-ids',
    ...ORDERING,
    'hard-history-limit',
    'runtime-context',
    'earlier-thinking',
    'prompt-images',
    'pruning',
    ...GUARDS,
    'prompt-stamp',
    ...CLOSING,
  ],
  '2026.6': [
    ...OPENING,
    'empty-failures',
    'stale-thinking',
    'unwanted-thinking',
    'foreign-ids',
    ...ORDERING,
    'hard-history-limit',
    'runtime-context',
    'earlier-thinking',
    'prompt-images',
    'pruning',
    ...GUARDS,
    'time-stamps',
    ...CLOSING,
    'thinking-off',
  ],
  '2026.7': [
    ...OPENING,
    'empty-failures',
    'stale-thinking',
    'unwanted-thinking',
    'foreign-ids',
    ...ORDERING,
    'history-limit',
    'runtime-context',
    'earlier-thinking',
    'pruning',
    ...GUARDS,
    'time-stamps',
    ...CLOSING,
    'thinking-off',
  ],
  '2026.8': [
    'read-limit',
    ...OPENING,
    'empty-failures',
    'stale-thinking',
    'unwanted-thinking',
    'foreign-ids',
    ...ORDERING,
    'batched-history-limit',
    'runtime-context',
    'earlier-thinking',
    'old-images',
    'attached-images',
    'pruning',
    'weighted-cap',
    'time-stamps',
    'sender-blocks',
    ...CLOSING,
    'thinking-off',
  ],
  '2026.9': [
    'read-limit',
    'excluded',
    'sent-texts',
    'injected',
    'silent-replies',
    'empty-replies',
    'stale-thinking',
    'unwanted-thinking',
    'foreign-ids',
    ...ORDERING,
    'batched-history-limit',
    'runtime-context',
    'earlier-thinking',
    'old-images',
    'attached-images',
    'stored-cuts',
    'pruning',
    'weighted-cap',
    'unsent-cap',
    'time-stamps',
    'sender-blocks',
    'missing-results',
    'failure-notices',
    ...CLOSING,
    'thinking-off',
  ],
} as const satisfies Record<ProfileName, readonly string[]>;

export type StepName = (typeof REQUEST_STEPS)[ProfileName][number];

/** What the steps need to know of a release. A pattern is tried on a model's id, in lower case and with dashes for dots. */
export interface RequestRules {
  /** Claude models that get all their earlier thinking back. */
  takesEarlierThinking: RegExp;
  /** Models that share no thinking with any other. */
  keepsThinkingToItself?: RegExp;
  /** Of those, the ones that take any Claude's as it is. */
  readsAnyThinking?: RegExp;
  /** Models whose thinking holds only while all before it is unchanged. */
  bindsThinkingToPrompt?: RegExp;
  /** Models whose thinking cannot be turned off. */
  alwaysThinks?: RegExp;
  /** A compaction takes the signatures off what it keeps, and not only for Anthropic's API. */
  unsignsForEveryApi: boolean;
  /** A message counts as unanswered also with entries behind it that the model is never sent. */
  looksPastBookkeeping: boolean;
  /** In front of an unanswered message that is folded into the new one. */
  foldMarker: string;
  /** To fold it, the history is read again, and loses what these steps had done. */
  skippedAfterFold: readonly StepName[];
  /** What is stored in place of the prompt of a turn that no person began. */
  wakeLabel: RegExp;
  /** Thinking beside a silent reply or an acknowledgement does not make it a real one. */
  overlooksThinking: boolean;
  /** The running turn's prompt has a line that names its attachment. */
  namesAttachments: boolean;
  /** The running turn counts among those whose images are sent, once it has a reply. */
  countsRunningTurn: boolean;
  /** All results together may take this many characters for each token of the window, whatever the cap for one. */
  totalCapPerToken: number;
  /** What that limit never cuts: results that this turn has already sent, or those that have yet to be answered. */
  totalCapSpares?: 'sent' | 'unanswered';
  /** Pruning counts this much for runtime context that goes with every request and is not stored. */
  unstoredChars: number;
  /** A channel may quote the chat's latest messages beside a new one, whatever the history holds. */
  quotesChat?: boolean;
  /** It also quotes from a store of its own, which may hold only the person's side. */
  quotesOwnStore?: boolean;
}

const may: RequestRules = {
  takesEarlierThinking: /(opus|sonnet|haiku)-4|claude-([5-9]|\d\d)/,
  looksPastBookkeeping: false,
  foldMarker: '[Queued user message that arrived while the previous turn was still active]',
  skippedAfterFold: [
    'stale-thinking',
    'unwanted-thinking',
    'merge-assistants',
    'merge-users',
    'history-limit',
    'hard-history-limit',
  ],
  wakeLabel: /^\[OpenClaw heartbeat poll\]$/,
  unsignsForEveryApi: false,
  overlooksThinking: false,
  namesAttachments: false,
  countsRunningTurn: true,
  totalCapPerToken: 0,
  unstoredChars: 0,
};

const june: RequestRules = {
  ...may,
  takesEarlierThinking: /(opus|sonnet|haiku)-4|fable-5|claude-([5-9]|\d\d)/,
  keepsThinkingToItself: /claude-fable-5\b/,
  alwaysThinks: /claude-(fable-5|mythos-preview)\b/,
  totalCapSpares: 'sent',
  quotesChat: true,
  quotesOwnStore: true,
};

const july: RequestRules = {
  ...june,
  keepsThinkingToItself: /claude-(fable|mythos|opus|sonnet)-5\b/,
  alwaysThinks: /claude-(fable-5|mythos-(5|preview))\b/,
  totalCapPerToken: 2,
  totalCapSpares: 'unanswered',
};

const august: RequestRules = {
  ...july,
  quotesOwnStore: false,
  takesEarlierThinking: /claude-(fable-5|mythos-(5|preview)|opus-(4-[5-8]|5)|sonnet-(4-6|5))\b/,
  foldMarker:
    '[Queued user message from a previous active turn; preserved as context only. Continue with the active prompt below.]',
  skippedAfterFold: [],
  looksPastBookkeeping: true,
  unsignsForEveryApi: true,
  overlooksThinking: true,
};

const september: RequestRules = {
  ...august,
  readsAnyThinking: /claude-fable-5-1\b/,
  bindsThinkingToPrompt: /claude-(opus-5-5|fable-5-1)\b/,
  alwaysThinks: /claude-(fable-5|mythos-(5|preview)|opus-5-5)\b/,
  wakeLabel: /^\[OpenClaw (heartbeat poll|cron wake|session event)\]$|^\[OpenClaw exec completion\](\nDisable .*)?$/,
  namesAttachments: true,
  countsRunningTurn: false,
  unstoredChars: 256,
};

/** Before 2026.9.6, Opus 5.5 counts as Opus 5. */
const earlySeptember: RequestRules = {
  ...september,
  bindsThinkingToPrompt: /claude-fable-5-1\b/,
  alwaysThinks: august.alwaysThinks,
};

const REQUEST_RULES: Record<ProfileName, RequestRules> = {
  native: may,
  '2026.3': may,
  '2026.5': may,
  '2026.6': june,
  '2026.7': july,
  '2026.8': august,
  '2026.9': september,
};

export function requestRulesOf(name: ProfileName, release = ''): RequestRules {
  const isEarly = name === '2026.9' && /^v?2026\.9\.\d/.test(release) && !isAtLeast(release, '2026.9.6');
  return isEarly ? earlySeptember : REQUEST_RULES[name];
}
