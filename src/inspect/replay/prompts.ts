import type { Config } from '../../config/config.ts';
import type { Entry } from '../../model/entry.ts';
import { type Message, textOf } from '../../model/message.ts';
import { DAY } from '../../model/time.ts';
import { asCalled } from '../../rules/model.ts';
import type { RequestRules, StepName } from '../../rules/profiles/request.ts';
import { contentSize } from '../../rules/pruning/size.ts';
import { buildRequest, type Decision } from '../../rules/request/request.ts';
import type { RecordedCall, ReplaySetting } from './calls.ts';

/** One message of a request. */
export interface Part {
  /** Its entry's place in the branch, or -1 for a message that a step added. */
  index: number;
  /** As sent, in weighted characters. */
  size: number;
  beforePruning?: Message;
  /** Its image has aged out, and a stored view no longer holds for it. */
  hasLostImage?: boolean;
}

/** Running totals over a request's parts. Two requests begin alike as far as their hashes agree. */
export interface Outline {
  ends: number[];
  hashes: number[];
}

export interface BuiltRequest extends Outline {
  parts: Part[];
  /** A limit on the whole request cut it, so what else is sent decides what is left of each result. */
  isCutAsWhole: boolean;
  /** The last entry that an earlier request may have carried in another form. */
  lastAged: number;
}

/** What one call was sent: the first `length` parts of its own request, or of a later one that only grew. */
export interface Prompt {
  call: RecordedCall;
  request: BuiltRequest;
  length: number;
}

const ON_THE_WHOLE: readonly StepName[] = ['total-guard', 'total-cap'];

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

const ANY_TTL_MS = 3650 * DAY;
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

/** Makes the requests of one segment with `buildRequest`, the function behind the preview. */
export class Prompts {
  private readonly places: Map<Entry | undefined, number>;

  /** `setting.config` has pruning off. */
  constructor(
    private readonly branch: readonly Entry[],
    private readonly setting: ReplaySetting,
  ) {
    this.places = new Map(branch.map((entry, index) => [entry, index]));
  }

  get unstoredChars(): number {
    return this.setting.profile.request.unstoredChars;
  }

  /** Each call's prompt without pruning, in order. Only as many requests are built as it takes to know them all. */
  *unpruned(calls: readonly RecordedCall[]): Generator<Prompt> {
    // Steps that grow with each try never build far past the point where the caller stops.
    let earlier: Prompt | undefined;
    for (let [from, step] = [0, 1]; from < calls.length; from += step, step *= 4) {
      for (const prompt of this.after(earlier, calls.slice(from, from + step))) {
        earlier = prompt;
        yield prompt;
      }
    }
  }

  /** The call's request with a round of pruning under `config`. */
  pruned(call: RecordedCall, config: Config): BuiltRequest {
    return this.build(call, config, call.time + ANY_TTL_MS);
  }

  private *after(earlier: Prompt | undefined, calls: readonly RecordedCall[], built?: Prompt): Generator<Prompt> {
    const [between, call] = [calls.slice(0, -1), calls.at(-1)];
    if (!call) return;
    const request = built?.request ?? this.build(call, this.setting.config, call.time);
    const last = { call, request, length: request.parts.length };
    const isOneTurn = calls[0]?.turn === call.turn && !request.isCutAsWhole;
    const isReadOff = between.length === 0 || isOneTurn || (earlier && onlyGrew(earlier, last));
    if (isReadOff && calls.every(({ model }) => model === call.model)) {
      let length = 0;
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
    let middle = earlier;
    for (middle of this.after(earlier, calls.slice(0, half))) yield middle;
    yield* this.after(middle, calls.slice(half), last);
  }

  private build({ index }: RecordedCall, config: Config, now: number): BuiltRequest {
    const { profile, window } = this.setting;
    const session = asCalled(this.setting.session, this.branch[index]?.message);
    const branch = this.branch.slice(0, index);
    const { decisions } = buildRequest({
      session,
      branch,
      config,
      profile,
      now,
      whatIf: { window, neverRan: true },
      skipsGates: true,
    });
    const parts: Part[] = [];
    let [isCutAsWhole, lastAged] = [false, -1];
    for (const decision of decisions) {
      const { entry, sent, beforePruning, changes } = decision;
      const place = this.places.get(entry) ?? -1;
      const hasOtherPrompt = decision.stored !== undefined && isSentOtherwise(decision.stored, profile.request);
      const size =
        (sent ? contentSize(sent, profile.pruning) : 0) +
        (hasOtherPrompt && decision.age === 'prompt' ? UNSTORED_PROMPT_CHARS : 0);
      const hasLostImage = profile.pruning.viewLasts === 'forever' && changes.some(({ step }) => step === 'old-images');
      if (sent || beforePruning) parts.push({ index: place, size, beforePruning, hasLostImage });
      isCutAsWhole ||= changes.some(({ step }) => ON_THE_WHOLE.includes(step));
      if (hasAged(decision) || (hasOtherPrompt && decision.age !== 'prompt')) lastAged = Math.max(lastAged, place);
    }
    return { parts, isCutAsWhole, lastAged, ...outlineOf(parts, ({ size }) => size) };
  }
}

const hasAged = ({ age, changes }: Decision): boolean =>
  age !== 'prompt' && age !== 'turn' && changes.some(({ step }) => !TIMELESS.includes(step));

/** Then every call between the two was sent a beginning of the later request. */
const onlyGrew = (earlier: Prompt, { request, call }: Prompt): boolean =>
  earlier.call.model === call.model &&
  !request.isCutAsWhole &&
  request.lastAged < earlier.call.index &&
  request.hashes[earlier.length] === earlier.request.hashes[earlier.length];
