import { OPENCLAW_PRUNING } from '../../config/spellings.ts';
import type { ProfileName } from '../../model/release.ts';

export const NATIVE_PRUNING = 'session.pruning';

/** Characters in a regular-expression class, and how much each of them counts. */
type Weights = readonly (readonly [characters: RegExp, weight: number])[];

/** A model that gets pruned. Every field that is given has to fit. */
interface EligibleRoute {
  provider?: RegExp;
  model?: RegExp;
  api?: string;
  ownEndpoint?: true;
}

export interface PruningRules {
  /** Where the policy is written, and its key for the tool filters. */
  spelling: { setting: string; filters: string };
  /** OpenClaw's system prompt and plugins are not on disk, so its requests can only be reconstructed. */
  fidelity: 'exact' | 'reconstructed' | 'estimated';
  weights: Weights;
  weighsSignatures: boolean;
  /** A cut through a surrogate pair loses the half that is left. */
  dropsHalfPairs: boolean;
  prunesImageResults: boolean;
  eligible: readonly EligibleRoute[];
  /** With Anthropic credentials and no `mode`, pruning is on with a TTL of an hour. */
  onByDefaultFor: readonly string[];
  /** What the TTL runs from: a marker entry, one for the same model, or the last reply itself. */
  clock: 'marker' | 'modelMarker' | 'lastReply';
  /** Every request restarts the TTL, also inside a turn. */
  restartsInTurn: boolean;
  /** How long a pruned view is sent: for one request, until the TTL next runs out, or for good. */
  viewLasts: 'request' | 'ttl' | 'forever';
  /** A running gateway does not pick up an edit of the policy. */
  needsRestart: boolean;
  /** Given an API key, Anthropic's own endpoint is asked to clear results, and no round runs here. */
  leavesItToAnthropic: boolean;
  /** `agents.defaults.contextTokens` caps the window. */
  capsWindow: boolean;
  /** A model's `contextTokens` counts before its `contextWindow`. */
  readsModelTokens: boolean;
  /** `agents.defaults.params` sets the cache retention of all models. */
  hasDefaultParams: boolean;
  /** OpenClaw compacts before a turn that would reach the threshold of the memory flush. */
  compactsEarly: boolean;
  /** The room kept free of the window: what the config says, or a fixed amount that is at most a quarter of it. */
  reserve: 'floor' | 'quarter';
}

const kilocode = { provider: /^kilocode$/, model: /^anthropic\// };

const march: PruningRules = {
  spelling: { setting: OPENCLAW_PRUNING, filters: 'tools' },
  fidelity: 'reconstructed',
  weights: [],
  weighsSignatures: false,
  dropsHalfPairs: false,
  prunesImageResults: true,
  eligible: [
    { provider: /^(anthropic|moonshot|zai)$/ },
    { provider: /^openrouter$/, model: /^(anthropic|moonshot|moonshotai|zai)\// },
    kilocode,
  ],
  onByDefaultFor: ['anthropic'],
  clock: 'marker',
  restartsInTurn: false,
  viewLasts: 'request',
  needsRestart: false,
  leavesItToAnthropic: false,
  capsWindow: true,
  readsModelTokens: false,
  hasDefaultParams: false,
  compactsEarly: false,
  reserve: 'floor',
};

const july: PruningRules = {
  ...march,
  weights: [[/[\u2e80-\ua4ff\uac00-\ud7af\uf900-\ufaff\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{2fa1f}]+/gu, 4]],
  weighsSignatures: true,
  dropsHalfPairs: true,
  eligible: [
    { provider: /^anthropic(-vertex)?$/ },
    { provider: /^amazon-bedrock$/, model: /claude/ },
    { api: 'anthropic-messages' },
    { api: 'google-generative-ai', model: /^gemini-(2\.5|3)/ },
    { provider: /^openrouter$/, model: /^(anthropic|moonshot|moonshotai|zai|deepseek)\// },
    kilocode,
  ],
  onByDefaultFor: ['anthropic', 'claude-cli'],
  clock: 'modelMarker',
  readsModelTokens: true,
  hasDefaultParams: true,
  compactsEarly: true,
};

/** Its requests often differ from the preview: see docs/contributing/internals.md. */
const spring: PruningRules = { ...july, needsRestart: true, fidelity: 'estimated' };

const august: PruningRules = {
  ...july,
  weights: [
    [/[\u00b7\u3000-\u319f\u4e00-\u9fa5\uac00-\ud7af\uff01-\uff60]+/gu, 4],
    [/[\u0305\u0323\u02c7\u02c9-\u02cb\u02d9\u02ea\u02eb\ufe10-\ufe4f\uff61-\uffdc\uffe0-\uffe6]+/gu, 8],
    [
      /[\u1100-\u11ff\u2e80-\u2fff\u31a0-\u4dff\u9fa6-\ua4ff\ua700-\ua707\ua960-\ua97f\ud7b0-\ud7ff\uf900-\ufaff\u{1d360}-\u{1d371}]+/gu,
      12,
    ],
    [/[\u{16fe0}-\u{16fff}\u{1aff0}-\u{1b16f}\u{1f200}-\u{1f2ff}\u{20000}-\u{2fa1f}\u{30000}-\u{3347f}]+/gu, 16],
  ],
  eligible: [
    ...july.eligible,
    { provider: /^openai$/, ownEndpoint: true },
    { provider: /^openrouter$/, model: /^z-ai\// },
  ],
  capsWindow: false,
  compactsEarly: false,
  reserve: 'quarter',
};

const september: PruningRules = { ...august, viewLasts: 'forever', leavesItToAnthropic: true, restartsInTurn: true };

const native: PruningRules = {
  ...march,
  spelling: { setting: NATIVE_PRUNING, filters: 'toolFilters' },
  fidelity: 'exact',
  weights: august.weights,
  dropsHalfPairs: true,
  prunesImageResults: false,
  eligible: [{ api: 'anthropic-messages' }],
  onByDefaultFor: [],
  clock: 'lastReply',
  hasDefaultParams: true,
  viewLasts: 'ttl',
};

export const PRUNING_RULES: Record<ProfileName, PruningRules> = {
  native,
  '2026.3': march,
  '2026.5': spring,
  '2026.6': spring,
  '2026.7': july,
  '2026.8': august,
  '2026.9': september,
};
