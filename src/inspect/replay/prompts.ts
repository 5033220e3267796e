import type { Entry } from '../../model/entry.ts';
import { type Message, textOf } from '../../model/message.ts';
import { sumOf } from '../../model/numbers.ts';
import { asCalled } from '../../rules/model.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import type { RequestRules, StepName } from '../../rules/profiles/request.ts';
import { contentSize } from '../../rules/pruning/size.ts';
import { buildRequest, type Decision } from '../../rules/request/request.ts';
import { totalCapOf } from '../../rules/request/size-guards.ts';
import { STEPS } from '../../rules/request/steps.ts';
import { isBoundary, opensTurn } from '../../rules/request/window.ts';
import type { RecordedCall, ReplaySetting } from './calls.ts';

/** One message of a request. */
export interface Part {
  /** Its entry's place in the branch, or -1 for a message that a step added. */
  index: number;
  /** As sent, in weighted characters. */
  size: number;
  sent?: Message;
  beforePruning?: Message;
  isResult: boolean;
  /** The last entry up to here that an earlier request may have carried in another form. */
  lastAged: number;
  /** Its image has aged out, and a stored view no longer holds for it. */
  hasLostImage?: boolean;
}

/** Running totals over a request's parts. Two requests begin alike as far as their hashes agree. */
export interface Outline {
  ends: number[];
  hashes: number[];
}

export interface BuiltRequest extends Outline {
  /** Before the limit on the whole request, which the outline is after. */
  parts: Part[];
  /** That limit cut it, so what else is sent decides what is left of each result. */
  isCutAsWhole: boolean;
  /** Its oldest messages were dropped, so no later request begins as it does. */
  hasLostStart?: boolean;
}

/** What one call was sent: the first `length` parts of its own request, or of a later one that only grew. */
export interface Prompt {
  call: RecordedCall;
  request: BuiltRequest;
  length: number;
}

const ON_THE_WHOLE = ['total-guard', 'total-cap'] as const;
const FROM_THE_START = /-limit$/;
/** No step changes a message again after this many turns. Nor does one look further than that beyond a message. */
const SETTLED_TURNS = 5;

/** Steps that treat a message alike in every request. One that is missing here only makes a replay slower. */
const TIMELESS: readonly StepName[] = [
  'excluded',
  'sent-texts',
  'injected',
  'silent-replies',
  'empty-replies',
  'failure-notices',
  'missing-results',
  'other-thinking',
  'foreign-ids',
  'turn-ids',
  'runtime-context',
  'speaker-names',
  'local-times',
  'sender-blocks',
  'time-stamps',
  'window-guard',
  'half-window-guard',
  'result-cap',
  'weighted-cap',
];

/** About what a heartbeat's prompt or the line about an attachment adds. */
const UNSTORED_PROMPT_CHARS = 300;

/** Its own turn sends it with text that is not stored, so no later turn can read what that one cached. */
const isSentOtherwise = (
  { role, content, __openclaw }: Message,
  { wakeLabel, namesAttachments }: RequestRules,
): boolean =>
  role === 'user' && (wakeLabel.test(textOf(content)) || (namesAttachments && __openclaw?.media !== undefined));

export function outlineOf(parts: readonly Part[], sizeOf: (part: Part) => number): Outline {
  const outline: Outline = { ends: [0], hashes: [0] };
  let [end, hash] = [0, 0];
  for (const part of parts) {
    const size = sizeOf(part);
    end += size;
    if (size > 0) hash = Math.imul(Math.imul(hash ^ part.index, 0x01000193) ^ size, 0x01000193);
    outline.ends.push(end);
    outline.hashes.push(hash);
  }
  return outline;
}

/**
 * Makes the requests of one segment with `buildRequest`, the function behind the preview. Each takes over what has
 * settled in the one before, so that only its last turns are built.
 */
export class Prompts {
  private readonly places: Map<Entry | undefined, number>;
  private readonly limit?: (typeof ON_THE_WHOLE)[number];
  private readonly profile: Profile;
  private readonly boundary: number;
  private readonly sizes = new WeakMap<Message, number>();

  /** `setting.config` has pruning off. */
  constructor(
    private readonly branch: readonly Entry[],
    private readonly setting: ReplaySetting,
  ) {
    const { profile } = setting;
    this.places = new Map(branch.map((entry, index) => [entry, index]));
    this.limit = ON_THE_WHOLE.find((step) => profile.steps.includes(step));
    this.profile = { ...profile, steps: profile.steps.filter((step) => step !== this.limit) };
    this.boundary = branch.findLastIndex(isBoundary);
  }

  get unstoredChars(): number {
    return this.profile.request.unstoredChars;
  }

  /** Each call's prompt without pruning, in order. Only as many requests are built as it takes to know them all. */
  *unpruned(calls: readonly RecordedCall[]): Generator<Prompt> {
    // Steps that grow with each try never build far past the point where the caller stops.
    let earlier: Prompt | undefined;
    for (let [from, step] = [0, 1]; from < calls.length; from += step, step *= 4) {
      const some = calls.slice(from, from + step);
      const last = this.build(some.at(-1) as RecordedCall);
      for (const prompt of this.after(earlier, some, last, !last.request.hasLostStart)) {
        earlier = prompt;
        const outline = this.limited(
          prompt,
          ({ sent }) => sent,
          ({ size }) => size,
        );
        yield outline ? { ...prompt, request: { ...prompt.request, ...outline, isCutAsWhole: true } } : prompt;
      }
    }
  }

  /** What the limit on the whole request leaves of these forms of its parts. Undefined if it cuts nothing. */
  limited(
    { call, request, length }: Prompt,
    formOf: (part: Part) => Message | undefined,
    sizeOf: (part: Part) => number,
  ): Outline | undefined {
    const { limit, profile } = this;
    if (!limit) return undefined;
    const { session, config } = this.setting;
    const setting = {
      session,
      branch: [],
      settings: config.settings,
      model: call.model,
      rules: profile.request,
      scale: profile.pruning,
    };
    const parts = request.parts.slice(0, length);
    // The cap counts only the text of results, and no character as more than one.
    const reached = limit === 'total-cap' ? parts.filter(({ isResult }) => isResult) : parts;
    if (limit === 'total-cap' && sumOf(reached, sizeOf) <= totalCapOf(setting)) return undefined;
    const prompt = parts.findLast(({ sent }) => opensTurn(sent))?.index ?? -1;
    const lastReply = parts.findLast(({ sent }) => sent?.role === 'assistant');
    const told = parts.filter(
      (part) => part.sent && (reached === parts || part.isResult || part.index > prompt || part === lastReply),
    );
    const edits = STEPS[limit](
      told.map((part) => ({ message: formOf(part) as Message, age: part.index > prompt ? 'turn' : 'history' })),
      setting,
    );
    if (edits.length === 0) return undefined;
    let next = 0;
    return outlineOf(parts, (part) => {
      const edit = edits[next];
      if (!edit || told[edit.at] !== part) return sizeOf(part);
      next++;
      return 'message' in edit ? this.sizeOf(edit.message) : 0;
    });
  }

  private sizeOf(message: Message): number {
    let size = this.sizes.get(message);
    if (size === undefined) {
      size = contentSize(message, this.profile.pruning);
      this.sizes.set(message, size);
    }
    return size;
  }

  private *after(
    earlier: Prompt | undefined,
    calls: readonly RecordedCall[],
    last: Prompt,
    carries: boolean,
  ): Generator<Prompt> {
    const between = calls.slice(0, -1);
    const { call, request } = last;
    const isReadOff = between.length === 0 || calls[0]?.turn === call.turn || (earlier && onlyGrew(earlier, last));
    if (isReadOff && calls.every(({ model }) => model === call.model)) {
      let length = earlier && onlyGrew(earlier, last) ? earlier.length : 0;
      for (const one of between) {
        while ((request.parts[length]?.index ?? Infinity) < one.index) length++;
        yield { call: one, request, length };
      }
      yield last;
      return;
    }
    // Parted between two turns where that can be, since a turn takes only one request.
    const midway = calls[calls.length >> 1]?.turn ?? 0;
    const turn = Math.max(midway, (calls[0]?.turn ?? 0) + 1);
    const half = calls[0]?.turn === call.turn ? calls.length >> 1 : calls.findIndex((one) => one.turn >= turn);
    const middle = this.build(calls[half - 1] as RecordedCall, carries ? earlier : undefined);
    yield* this.after(earlier, calls.slice(0, half), middle, carries);
    yield* this.after(middle, calls.slice(half), last, carries);
  }

  /** The parts of an earlier prompt that stay as they are, and the entry from which to build the rest. */
  private settledIn({ request, length }: Prompt): { parts: Part[]; upTo: number; from: number } | undefined {
    const starts: number[] = [];
    for (let at = length - 1; at >= 0 && starts.length < SETTLED_TURNS + 2; at--) {
      const { sent, index = -1 } = request.parts[at] ?? {};
      if (opensTurn(sent) && index > this.boundary) starts.push(at);
    }
    const [end, overlap] = [starts[SETTLED_TURNS], starts[SETTLED_TURNS + 1]];
    if (end === undefined || overlap === undefined) return undefined;
    const indexAt = (at: number): number => request.parts[at]?.index ?? 0;
    return { parts: request.parts.slice(0, end), upTo: indexAt(end), from: indexAt(overlap) };
  }

  private build(call: RecordedCall, earlier?: Prompt): Prompt {
    const { profile, setting } = this;
    const settled = earlier?.call.model === call.model ? this.settledIn(earlier) : undefined;
    const { decisions } = buildRequest({
      session: asCalled(setting.session, this.branch[call.index]?.message),
      branch: this.branch.slice(settled?.from, call.index),
      config: setting.config,
      profile,
      now: call.time,
      whatIf: { window: setting.window, neverRan: true },
      skipsGates: true,
    });
    const parts = settled?.parts ?? [];
    const first = settled ? decisions.findIndex(({ entry }) => this.places.get(entry) === settled.upTo) : 0;
    let lastAged = parts.at(-1)?.lastAged ?? -1;
    for (const decision of decisions.slice(first)) {
      const { entry, sent, beforePruning, changes } = decision;
      const index = this.places.get(entry) ?? -1;
      const hasOtherPrompt = decision.stored !== undefined && isSentOtherwise(decision.stored, profile.request);
      const size =
        (sent ? this.sizeOf(sent) : 0) + (hasOtherPrompt && decision.age === 'prompt' ? UNSTORED_PROMPT_CHARS : 0);
      const hasLostImage = profile.pruning.viewLasts === 'forever' && changes.some(({ step }) => step === 'old-images');
      if (hasAged(decision) || (hasOtherPrompt && decision.age !== 'prompt')) lastAged = Math.max(lastAged, index);
      if (sent || beforePruning)
        parts.push({ index, size, sent, isResult: sent?.role === 'toolResult', beforePruning, hasLostImage, lastAged });
    }
    const hasLostStart = decisions.some(({ changes }) => changes.some(({ step }) => FROM_THE_START.test(step)));
    const request = { parts, isCutAsWhole: false, hasLostStart, ...outlineOf(parts, ({ size }) => size) };
    return { call, request, length: parts.length };
  }
}

const hasAged = ({ age, changes }: Decision): boolean =>
  age !== 'prompt' && age !== 'turn' && changes.some(({ step }) => !TIMELESS.includes(step));

/** Then every call between the two was sent a beginning of the later request. */
const onlyGrew = (earlier: Prompt, { request, call }: Prompt): boolean =>
  earlier.call.model === call.model &&
  (request.parts.at(-1)?.lastAged ?? -1) < earlier.call.index &&
  request.hashes[earlier.length] === earlier.request.hashes[earlier.length];
