import type { Config } from '../../config/config.ts';
import type { Entry } from '../../model/entry.ts';
import type { Message } from '../../model/message.ts';
import { type Model, modelOf } from '../model.ts';
import type { Profile } from '../profiles/profile.ts';
import type { StepName } from '../profiles/request.ts';
import { CACHE_MARKER, lastCacheTouch, type Mark, storedView } from '../pruning/markers.ts';
import { type Policy, type Pruner, policyOf, prunerOf } from '../pruning/policy.ts';
import type { Pruning } from '../pruning/prune.ts';
import { prune } from '../pruning/prune.ts';
import type { Gate } from '../pruning/round.ts';
import { contentSize, tokensIn } from '../pruning/size.ts';
import { toAnthropic, type WireMessage } from './anthropic.ts';
import { earlierRounds } from './earlier-rounds.ts';
import type { Edit, EditKind, Pending, Setting } from './step.ts';
import { STEPS } from './steps.ts';
import { unansweredAtEnd } from './unanswered.ts';
import { opensTurn, windowOf } from './window.ts';

export interface RequestInput {
  session: Setting['session'];
  /** The active branch, oldest first. It need not reach further back than `readLiveContext` does. */
  branch: readonly Entry[];
  /** Cache markers on other branches. An abandoned turn used the cache too, so the TTL runs from it. */
  strayMarkers?: readonly Entry[];
  /** An unanswered message that was taken off the branch when the running turn's prompt took its place. */
  displaced?: Entry;
  config: Config;
  profile: Profile;
  now: number;
  /** A user message that is not in the branch yet. Without one, the turn goes on from the branch's last. */
  incoming?: Message;
  /** Stand-ins for what the config says. Pruning that is only supposed has left no markers to run its TTL from. */
  whatIf?: { window?: number; neverRan?: boolean };
  /** For a request that is only measured: with pruning off, nothing is worked out about what a round would do. */
  skipsGates?: boolean;
}

export interface Change {
  step: StepName;
  action: EditKind;
  reason: string;
}

/** What became of one message, and why. */
export interface Decision {
  entry?: Entry;
  age: Pending['age'];
  /** Undefined for a message that a step added. */
  stored?: Message;
  /** Undefined for one that is not sent. */
  sent?: Message;
  /** As the pruning step got it. Undefined for one that was gone by then. */
  beforePruning?: Message;
  changes: Change[];
  /** Why pruning left this tool result alone. */
  whyKept?: string;
  /** It lies among the last assistant messages, which pruning never reaches. */
  isProtected?: boolean;
}

export interface Request {
  model: Model;
  policy: Policy;
  pruner: Pruner;
  gates: Gate[];
  decisions: Decision[];
  /** What is sent, still in the transcript's shape. */
  messages: Message[];
  /** The same for Anthropic's API. */
  anthropic(): WireMessage[];
  /** An estimate for the messages, without system prompt and tools. */
  tokens: number;
  cacheTouchedAt?: number;
  ranRound: boolean;
  newView?: Mark[];
  planned?: Pruning['planned'];
}

type Sent = Decision & { sent: Message };

function unansweredIn({ branch, incoming, displaced, profile }: RequestInput, model: Model): Entry | undefined {
  if (incoming) return unansweredAtEnd(branch, model, profile.request);
  return profile.steps.includes('fold-unanswered') ? displaced : undefined;
}

function startingPoint({ branch, incoming, profile }: RequestInput, unanswered: Entry | undefined): Decision[] {
  const window = windowOf(branch, { withRuntimeContext: profile.steps.includes('runtime-context') });
  const stored: Pending[] = [...window, ...(incoming ? [{ message: incoming, age: 'history' as const }] : [])];
  let prompt = stored.findLastIndex(({ message }) => opensTurn(message));
  if (!incoming && unanswered?.message && prompt >= 0) {
    stored.splice(prompt++, 0, { entry: unanswered, message: unanswered.message, age: 'history' });
  }
  return stored.map(({ entry, message, age }, at) => ({
    entry,
    age: prompt < 0 || at < prompt ? age : at === prompt ? 'prompt' : 'turn',
    stored: message,
    sent: message,
    changes: [],
  }));
}

/** Records a step's edits on the decisions, which belong to this one request, and returns them in their new order. */
function apply(decisions: Decision[], live: Decision[], edits: Edit[], step: StepName): Decision[] {
  const followers = new Map<Decision | undefined, Decision[]>();
  const moved = new Set<Decision>();
  const follow = (at: number, follower: Decision): void =>
    void followers.set(live[at], [...(followers.get(live[at]) ?? []), follower]);
  for (const edit of edits) {
    const [decision, change] = [live[edit.at], { step, action: edit.action, reason: edit.reason }];
    if (!decision) continue;
    if (edit.action === 'added') {
      follow(edit.at, { age: decision.age, sent: edit.message, changes: [change] });
      continue;
    }
    decision.changes.push(change);
    if (edit.action === 'moved') {
      moved.add(decision);
      follow(edit.after, decision);
    } else decision.sent = 'message' in edit ? edit.message : undefined;
  }
  if (followers.size === 0) return decisions;
  return decisions.flatMap((decision) => (moved.has(decision) ? [] : [decision, ...(followers.get(decision) ?? [])]));
}

const stillSent = (decisions: Decision[]): Sent[] => decisions.filter((one): one is Sent => one.sent !== undefined);

function touchedAt(
  { branch, strayMarkers = [], profile, incoming, whatIf }: RequestInput,
  model: Model,
): number | undefined {
  const clock = whatIf?.neverRan ? 'lastReply' : profile.pruning.clock;
  const restarts = profile.pruning.restartsInTurn && !incoming;
  const turn = restarts ? branch.slice(branch.findLastIndex(({ message }) => opensTurn(message)) + 1) : [];
  const touches = [
    lastCacheTouch(branch, model, clock),
    lastCacheTouch(strayMarkers, model, clock),
    lastCacheTouch(turn, model, 'lastReply'),
  ].filter((time) => time !== undefined);
  return touches.length > 0 ? Math.max(...touches) : undefined;
}

/** From a transcript to what the model is sent. The preview draws this and the engine sends it. */
export function buildRequest(input: RequestInput): Request {
  const { session, branch, config, profile, now, whatIf = {} } = input;
  const rules = profile.pruning;
  const configured = modelOf(session, config, profile);
  const model = { ...configured, window: whatIf.window ?? configured.window };
  const policy = policyOf(config, profile);
  const pruner = prunerOf(model, config, profile);
  const cacheTouchedAt = touchedAt(input, model);
  const unanswered = unansweredIn(input, model);
  const setting = {
    session,
    branch,
    settings: config.settings,
    model,
    rules: profile.request,
    scale: rules,
    unanswered: unanswered?.message,
  };
  let outcome: Pick<Request, 'gates' | 'ranRound' | 'newView' | 'planned'> = { gates: [], ranRound: false };

  const pruningEdits = (live: Sent[]): Edit[] => {
    for (const decision of live) decision.beforePruning = decision.sent;
    if (input.skipsGates && !policy.enabled && !storedView(branch).prunedToolResults) return [];
    const { verdicts, protectedFrom, ...rest } = prune(
      live.map(({ sent }) => sent),
      {
        ...{ policy, rules, pruner, window: model.window, provider: model.provider },
        unstoredChars: profile.request.unstoredChars,
        idleMs: cacheTouchedAt === undefined ? undefined : now - cacheTouchedAt,
        ...earlierRounds(live, branch, input.incoming !== undefined),
      },
    );
    outcome = rest;
    return verdicts.flatMap(({ fate, reason, message }, at) => {
      Object.assign(live[at] ?? {}, {
        whyKept: fate === 'kept' ? reason : undefined,
        isProtected: at >= protectedFrom,
      });
      return fate === 'kept' ? [] : { at, action: fate, reason: reason ?? '', message };
    });
  };

  let decisions = startingPoint(input, unanswered);
  const skipped = unanswered && profile.steps.includes('fold-unanswered') ? profile.request.skippedAfterFold : [];
  for (const step of profile.steps) {
    if (skipped.includes(step)) continue;
    const live = stillSent(decisions);
    const pending = live.map(({ sent, entry, age }) => ({ message: sent, entry, age }));
    decisions = apply(decisions, live, step === 'pruning' ? pruningEdits(live) : STEPS[step](pending, setting), step);
  }
  const messages = stillSent(decisions).map(({ sent }) => sent);
  const tokens = tokensIn(messages.reduce((sum, message) => sum + contentSize(message, rules), 0));
  const anthropic = (): WireMessage[] => toAnthropic(messages, model.cache.retention);
  return { model, policy, pruner, ...outcome, decisions, messages, anthropic, tokens, cacheTouchedAt };
}

/**
 * The entry to append once the reply to `request` is stored, if any. It restarts the TTL and, where a pruned view
 * lasts, records that view.
 */
export function markerAfter(request: Request, now: number, endsTurn: boolean): Entry | undefined {
  const { policy, pruner, model, newView, ranRound } = request;
  if (!policy.enabled || pruner !== 'local' || !(endsTurn || ranRound || newView)) return undefined;
  const data = { timestamp: now, provider: model.provider, modelId: model.id, prunedToolResults: newView };
  return { type: 'custom', customType: CACHE_MARKER, data };
}
