import type { Config } from '../../config/config.ts';
import { entryTime } from '../../model/entry.ts';
import { t } from '../../model/language.ts';
import { inMib } from '../../model/limits.ts';
import { promptTokens } from '../../model/message.ts';
import { counted, grouped, percent, sumOf } from '../../model/numbers.ts';
import { isUnchecked, LAST_CHECKED_RELEASE } from '../../model/release.ts';
import type { Session } from '../../model/session.ts';
import { type StandingPrompt, standingChars, systemText } from '../../model/standing-prompt.ts';
import { roughDuration, SECOND } from '../../model/time.ts';
import { asCalled, modelOf } from '../../rules/model.ts';
import { mayCutSilently } from '../../rules/models/ollama.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import type { Gate } from '../../rules/pruning/round.ts';
import { CHARS_PER_TOKEN, tokensIn } from '../../rules/pruning/size.ts';
import { quotingOf, resetAfter } from '../../rules/request/carry-over.ts';
import { pinnedPrompt } from '../../rules/request/pinned-prompt.ts';
import { buildRequest, type Request } from '../../rules/request/request.ts';
import { windowOf } from '../../rules/request/window.ts';
import { decideReset } from '../../rules/reset.ts';
import { type Thresholds, thresholdsOf } from '../../rules/thresholds.ts';
import { isSuccessfulCall } from '../../rules/turns/calls.ts';
import type { Installation } from '../../storage/installation.ts';
import { LIVE_CONTEXT_CHARS } from '../../storage/live-context.ts';
import type { FixedPart } from './fixed-prompt.ts';
import { fixedPartsOf } from './fixed-prompt.ts';
import { checkLastCall, type LastCallCheck } from './last-call.ts';
import { newerFormsIn } from './newer-forms.ts';
import type { ServedSource, Supposition } from './next-request.ts';
import { foreignBuilderOf, modelUserOf, requestFor, withRoundsOfThisTurn } from './next-request.ts';
import type { Outlook } from './outlook.ts';
import { outlookOf, waitForRound } from './outlook.ts';
import { clearingTrigger, withProviderClearing } from './provider-clearing.ts';
import { type ContextRow, rowsOf } from './rows.ts';
import type { ContextSource } from './source.ts';
import { ignoredSettings } from './what-if.ts';

const CLOCK_GRAIN_MS = 5 * SECOND;

/** The engine knows its system prompt and tools, and later releases store theirs. */
interface PreviewSource extends ServedSource {
  standing?: StandingPrompt;
  isPinned?: boolean;
}

/** Of the messages alone, which is what pruning measures. */
interface ContextSize {
  chars: number;
  tokens: number;
  ratio: number;
}

export interface Preview {
  fidelity: 'exact' | 'reconstructed' | 'estimated' | 'foreign';
  /** The program that builds the requests in OpenClaw's place. Then there are no gates and no rows. */
  foreign?: string;
  isWhatIf: boolean;
  /** The time that it holds for. */
  at: number;
  /** It shows the round that comes this much later, when the TTL has run out. */
  aheadMs?: number;
  turn?: ContextSource['turn'];
  outlook: Outlook;
  request: Request;
  gates: Gate[];
  rows: ContextRow[];
  /** The tokens that the provider last counted, which is what the list shows. Not of a past turn. */
  counted?: number;
  before: ContextSize;
  after: ContextSize;
  standing?: StandingPrompt;
  /** The system prompt and tools in parts, the largest first. Empty where no record has them. */
  fixedParts: FixedPart[];
  /** System prompt and tool schemas, in tokens: the engine's, as OpenClaw reported them, or what a call's count leaves unexplained. */
  overhead?: { tokens: number; source: 'engine' | 'transcript' | 'systemPromptReport' | 'lastCall' };
  lastCall?: LastCallCheck;
  thresholds: Thresholds;
  /** Memory is flushed once between two compactions, and that has happened. */
  hasFlushed: boolean;
  notes: string[];
}

function knownStandingChars({ standing, reported }: PreviewSource): number | undefined {
  if (standing?.sections.length) return standingChars(standing);
  return (
    reported && reported.systemPrompt.chars + (standing ? standingChars(standing) : (reported.tools?.schemaChars ?? 0))
  );
}

/** No what-if changes what was sent, so this is worked out once for each reading of the context. */
const checkedCalls = new WeakMap<PreviewSource['branch'], { inputs: unknown[]; check?: LastCallCheck }>();

function lastCallOf({ config, profile, options }: Installation, source: PreviewSource): LastCallCheck | undefined {
  const { branch, cutShort } = source;
  const requestAt = (index: number): Request | undefined => {
    const reply = branch[index];
    const now = reply && entryTime(reply);
    if (now === undefined || cutShort === 'limit' || options.overlays?.length) return undefined;
    const session = asCalled(modelUserOf(source), reply?.message);
    const request = buildRequest(
      withRoundsOfThisTurn({ session, branch: branch.slice(0, index), config, profile, now }),
    );
    const mayBeCleared = request.policy.enabled && request.pruner === 'provider';
    const tokens = request.tokens + tokensIn(knownStandingChars(source) ?? 0);
    return mayBeCleared && tokens >= clearingTrigger(request.model.window) ? undefined : request;
  };
  const inputs = [config, knownStandingChars(source), source.served];
  const known = checkedCalls.get(branch);
  if (known?.inputs.every((input, at) => input === inputs[at])) return known.check;
  const check = checkLastCall(branch, requestAt, knownStandingChars(source), profile.pruning);
  checkedCalls.set(branch, { inputs, check });
  return check;
}

function overheadOf(source: PreviewSource, rows: ContextRow[], check?: LastCallCheck): Preview['overhead'] {
  const chars = knownStandingChars(source);
  if (chars !== undefined) {
    const [tokens, unexplained] = [tokensIn(chars), check?.unexplained ?? 0];
    if (source.standing?.sections.length) return { tokens, source: source.isPinned ? 'transcript' : 'engine' };
    // OpenClaw's report leaves out the tools' descriptions, and a real count does not.
    return unexplained > tokens
      ? { tokens: unexplained, source: 'lastCall' }
      : { tokens, source: 'systemPromptReport' };
  }
  const lastCall = rows.findLastIndex(({ stored }) => stored && isSuccessfulCall(stored));
  const call = rows[lastCall];
  // A call from before a compaction carried messages that are no longer here.
  if (!call || call.age === 'kept') return undefined;
  const messages = tokensIn(sumOf(rows.slice(0, lastCall), ({ sizeBefore }) => sizeBefore));
  const tokens = promptTokens(call.stored?.usage) - messages;
  return tokens > 0 ? { tokens, source: 'lastCall' } : undefined;
}

function resetNote({ session, branch }: ContextSource, { settings }: Config, profile: Profile): string {
  const kept = windowOf([...branch, resetAfter(branch, profile)]).filter(({ message }) => message.role === 'user');
  const quoting = quotingOf(session, settings, profile);
  const outlives = [
    kept.length > 0 && t`the last ${counted(kept.length, 'turn')}`,
    quoting &&
      t`up to ${counted(quoting.count, 'message')} that ${quoting.channel} ${quoting.isCertain ? t`quotes` : t`may quote`}`,
  ].filter(Boolean);
  const rest = outlives.length > 0 ? t`with only ${outlives.join(t`, and `)}` : t`without any of this`;
  return t`This session is due for a reset: a message from a chat would start it afresh, ${rest}.`;
}

function notesOn({ profile }: Installation, source: ContextSource, { config, now }: Supposition): string[] {
  const { session, turn, cutShort, branch, damagedLines } = source;
  const resets = !turn && branch.length > 0 && decideReset(session, config.settings, profile, now).stale;
  return [
    resets && resetNote(source, config, profile),
    cutShort === 'gap' && t`An entry names a parent that cannot be read, so nothing before it is sent.`,
    cutShort === 'limit' && t`Only the last ${inMib(LIVE_CONTEXT_CHARS)} of the context were read.`,
    damagedLines > 0 && t`Left out: ${counted(damagedLines, 'line')} that cannot be read. The doctor has more.`,
    ...ignoredSettings(config),
  ].filter((note) => typeof note === 'string');
}

function doubtsAbout({ model }: Request, lastCall: LastCallCheck | undefined, { window }: Supposition): string[] {
  const { differs, previewed = 0, tokens = 0, error = 0 } = lastCall ?? {};
  return [
    differs &&
      t`The preview of the last call has ${grouped(previewed)} tokens, ${percent(Math.abs(error))} ${error < 0 ? t`under` : t`over`} the ${grouped(tokens)} that were counted. A plugin, a changed setting or an unknown rule may be at work, so this preview may be off too.`,
    model.windowSource === 'guess' &&
      window === undefined &&
      t`The window of ${model.provider}/${model.id} is a guess. Give its contextWindow under models.providers.`,
  ].filter((note) => typeof note === 'string');
}

/** OpenClaw's rules say nothing of a session that another program runs, so none of them is shown. */
function foreignPreview(
  installation: Installation,
  source: PreviewSource,
  supposed: Supposition,
  foreign: string,
): Preview {
  const { profile } = installation;
  const { config, now } = supposed;
  const request = buildRequest({ session: modelUserOf(source), branch: [], config, profile, now });
  const nothing = { chars: 0, tokens: 0, ratio: 0 };
  return {
    ...{ fidelity: 'foreign', foreign, isWhatIf: false, at: now, turn: source.turn, request, gates: [], rows: [] },
    ...{ before: nothing, after: nothing, thresholds: { keepRecent: 0 }, hasFlushed: false },
    fixedParts: [],
    outlook: { results: 0, tokens: 0, when: 'never', obstacle: 'foreign' },
    lastCall: checkLastCall(source.branch, () => undefined, undefined, profile.pruning),
    notes: [t`The transcript does not show what it sends, and OpenClaw's pruning and thresholds may not apply.`],
  };
}

/** As for Anthropic's API, with the system prompt and tools where those are known. */
export const requestBodyOf = ({ standing, request }: Preview): object => ({
  ...(standing?.sections.length && { system: systemText(standing.sections) }),
  ...(standing && { tools: standing.tools }),
  messages: request.anthropic(),
});

/** Whether the same preview would read differently at `now`. A large context takes long to work out again. */
export function isOutdated(
  { config, profile }: Installation,
  session: Session,
  preview: Preview,
  now: number,
): boolean {
  const { cacheTouchedAt, policy } = preview.request;
  const reading = (time: number): string => {
    const idle = time - (cacheTouchedAt ?? time);
    return [
      roughDuration(idle),
      idle >= policy.ttlMs,
      decideReset(session, config.settings, profile, time).stale,
    ].join();
  };
  return Math.abs(now - preview.at) >= CLOCK_GRAIN_MS && reading(now) !== reading(preview.at);
}

/** What the model would be sent. It reads nothing, so a what-if answers at once. */
export function previewOf(installation: Installation, read: PreviewSource, supposed: Supposition): Preview {
  const rules = installation.profile.pruning;
  const pinned = pinnedPrompt(read.branch, modelOf(modelUserOf(read), supposed.config, installation.profile));
  const source = pinned && !read.standing ? { ...read, standing: pinned, isPinned: true } : read;
  const foreign = foreignBuilderOf(source, supposed.config, installation.profile);
  if (foreign) return foreignPreview(installation, source, supposed, foreign);
  const present = requestFor(installation.profile, source, supposed);
  const aheadMs = supposed.waitsForTtl && !source.turn ? waitForRound(present, supposed.now) : undefined;
  const request = aheadMs
    ? requestFor(installation.profile, source, { ...supposed, now: supposed.now + aheadMs })
    : present;
  const { window } = request.model;
  const { row } = source.session;
  // With no message given, the prompt is an empty stand-in.
  const local = rowsOf(request.decisions, rules).filter((row) => row.entry || row.charsAfter > 0);
  const lastCall = lastCallOf(installation, source);
  const overhead = overheadOf(source, local, lastCall);
  const isLeftToProvider = request.policy.enabled && request.pruner === 'provider';
  const cleared =
    request.pruner === 'provider'
      ? withProviderClearing(local, request, request.tokens + (overhead?.tokens ?? 0))
      : undefined;
  const { rows, gates } = (isLeftToProvider && cleared) || { rows: local, gates: request.gates };
  const size = (side: 'Before' | 'After'): ContextSize => {
    const weighted = sumOf(rows, (row) => row[`size${side}`]);
    const chars = sumOf(rows, (row) => row[`chars${side}`]);
    return { chars, tokens: tokensIn(weighted), ratio: weighted / (window * CHARS_PER_TOKEN) };
  };
  const native = mayCutSilently(request.model) ? 'estimated' : rules.fidelity;
  const ofOpenClaw = rules.fidelity === 'exact' ? 'reconstructed' : rules.fidelity;
  const fidelity = installation.detection.owner === 'native' ? native : ofOpenClaw;
  const hasOverlays = supposed.config !== installation.config || (installation.options.overlays ?? []).length > 0;
  const { release } = installation.detection;
  const newer = newerFormsIn(source.branch);
  const isDoubted = newer.length > 0 || (isUnchecked(release) && lastCall?.differs);
  const unchecked = isUnchecked(release)
    ? [t`OpenClaw ${release} was never checked: this follows the rules of ${LAST_CHECKED_RELEASE}.`]
    : [];
  return {
    fidelity: isLeftToProvider || isDoubted || source.cutShort === 'limit' ? 'estimated' : fidelity,
    isWhatIf: hasOverlays || supposed.window !== undefined,
    at: supposed.now,
    aheadMs,
    turn: source.turn,
    outlook: outlookOf(request, cleared?.rows ?? local, supposed.now),
    fixedParts: fixedPartsOf(source, rules),
    request,
    gates,
    rows,
    counted: (!source.turn && row.totalTokens) || undefined,
    before: size('Before'),
    after: size('After'),
    overhead,
    standing: source.standing,
    lastCall,
    thresholds: thresholdsOf(supposed.config.settings, window, rules),
    hasFlushed: !source.turn && row.memoryFlushCompactionCount === (row.compactionCount ?? 0),
    notes: [
      ...unchecked,
      ...newer,
      ...notesOn(installation, source, supposed),
      ...doubtsAbout(request, lastCall, supposed),
    ],
  };
}
