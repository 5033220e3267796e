import type { Config } from '../../config/config.ts';
import { OVERLAY_SOURCE } from '../../config/overlay.ts';
import { type Entry, entryTime } from '../../model/entry.ts';
import { inMib } from '../../model/limits.ts';
import { isSuccessfulCall, promptTokens } from '../../model/message.ts';
import { counted, sumOf } from '../../model/numbers.ts';
import type { Session } from '../../model/session.ts';
import { roughDuration, SECOND } from '../../model/time.ts';
import { isModelReply } from '../../rules/pruning/markers.ts';
import { policyOf } from '../../rules/pruning/policy.ts';
import type { Gate } from '../../rules/pruning/round.ts';
import { CHARS_PER_TOKEN, tokensIn } from '../../rules/pruning/size.ts';
import { buildRequest, markerAfter, type Request, type RequestInput } from '../../rules/request/request.ts';
import { decideReset } from '../../rules/reset.ts';
import { type Thresholds, thresholdsOf } from '../../rules/thresholds.ts';
import type { Installation } from '../../storage/installation.ts';
import { LIVE_CONTEXT_CHARS } from '../../storage/live-context.ts';
import { withProviderClearing } from './provider-clearing.ts';
import { type ContextRow, rowsOf } from './rows.ts';
import type { ContextSource } from './source.ts';
import { ignoredSettings } from './what-if.ts';

const CLOCK_GRAIN_MS = 5 * SECOND;

/** How a preview departs from things as they are. */
export interface Supposition {
  /** The installation's, or one that `supposing` made. */
  config: Config;
  now: number;
  message?: string;
  window?: number;
}

/** Of the messages alone, which is what pruning measures. */
export interface ContextSize {
  chars: number;
  tokens: number;
  ratio: number;
}

export interface Preview {
  fidelity: 'exact' | 'reconstructed' | 'estimated';
  isWhatIf: boolean;
  /** The time that it holds for. */
  at: number;
  turn?: ContextSource['turn'];
  request: Request;
  gates: Gate[];
  rows: ContextRow[];
  before: ContextSize;
  after: ContextSize;
  /** System prompt and tool schemas, in tokens: as OpenClaw reported them, or what the last call leaves unexplained. */
  overhead?: { tokens: number; source: 'systemPromptReport' | 'lastCall' };
  /** What the provider counted for the last call. */
  lastCall?: { tokens: number; cacheRead: number; time?: number };
  thresholds: Thresholds;
  /** Memory is flushed once between two compactions, and that has happened. */
  hasFlushed: boolean;
  notes: string[];
}

/** A round restarts the clock at once, though its marker is only written when the turn ends. */
function withRoundsOfThisTurn(input: RequestInput): RequestInput {
  const { branch } = input;
  const prompt = branch.findLastIndex(({ message }) => message?.role === 'user');
  for (const [at, entry] of branch.entries()) {
    if (at < prompt || !isModelReply(entry.message)) continue;
    const now = entryTime(entry) ?? input.now;
    const marker = markerAfter(buildRequest({ ...input, branch: branch.slice(0, at), now }), now, false);
    if (marker) return { ...input, branch: branch.toSpliced(at, 0, marker) };
  }
  return input;
}

function requestFor({ profile }: Installation, source: ContextSource, supposed: Supposition): Request {
  const { config, now, message = '', window } = supposed;
  const { modeSetting } = policyOf(config, profile);
  const neverRan = modeSetting !== undefined && config.locate(modeSetting)?.file === OVERLAY_SOURCE;
  const { session, branch, strayMarkers, displaced } = source;
  const input = { session, branch, strayMarkers, displaced, config, profile, now, whatIf: { window, neverRan } };
  return buildRequest(
    source.turn
      ? withRoundsOfThisTurn(input)
      : { ...input, incoming: { role: 'user', content: message, timestamp: now } },
  );
}

function lastCallOf(entry: Entry | undefined): Preview['lastCall'] {
  const usage = entry?.message?.usage;
  return entry && { tokens: promptTokens(usage), cacheRead: usage?.cacheRead ?? 0, time: entryTime(entry) };
}

function overheadOf({ reported }: ContextSource, rows: ContextRow[], lastCall: number): Preview['overhead'] {
  if (reported) return { tokens: tokensIn(reported.systemChars + reported.toolChars), source: 'systemPromptReport' };
  const call = rows[lastCall];
  // A call from before a compaction carried messages that are no longer here.
  if (!call || call.age === 'kept') return undefined;
  const messages = tokensIn(sumOf(rows.slice(0, lastCall), ({ sizeBefore }) => sizeBefore));
  const tokens = promptTokens(call.stored?.usage) - messages;
  return tokens > 0 ? { tokens, source: 'lastCall' } : undefined;
}

function notesOn({ profile }: Installation, source: ContextSource, { config, now }: Supposition): string[] {
  const { session, turn, cutShort, branch, damagedLines } = source;
  const resets = !turn && branch.length > 0 && decideReset(session, config.settings, profile, now).stale;
  return [
    resets && 'This session is due for a reset: a message from a chat would start it afresh, without any of this.',
    cutShort === 'gap' && 'An entry names a parent that cannot be read, so nothing before it is sent.',
    cutShort === 'limit' && `Only the last ${inMib(LIVE_CONTEXT_CHARS)} of the context were read.`,
    damagedLines > 0 && `Left out: ${counted(damagedLines, 'line')} that cannot be read. The doctor has more.`,
    ...ignoredSettings(config),
  ].filter((note) => typeof note === 'string');
}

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
export function previewOf(installation: Installation, source: ContextSource, supposed: Supposition): Preview {
  const rules = installation.profile.pruning;
  const request = requestFor(installation, source, supposed);
  const [{ window }, { row }] = [request.model, source.session];
  // With no message given, the prompt is an empty stand-in.
  const local = rowsOf(request.decisions, rules).filter((row) => row.entry || row.charsAfter > 0);
  const lastCall = local.findLastIndex(({ stored }) => stored && isSuccessfulCall(stored));
  const overhead = overheadOf(source, local, lastCall);
  const isLeftToProvider = request.policy.enabled && request.pruner === 'provider';
  const { rows, gates } = isLeftToProvider
    ? withProviderClearing(local, request, request.tokens + (overhead?.tokens ?? 0))
    : { rows: local, gates: request.gates };
  const size = (side: 'Before' | 'After'): ContextSize => {
    const weighted = sumOf(rows, (row) => row[`size${side}`]);
    const chars = sumOf(rows, (row) => row[`chars${side}`]);
    return { chars, tokens: tokensIn(weighted), ratio: weighted / (window * CHARS_PER_TOKEN) };
  };
  const fidelity = installation.detection.owner === 'native' ? rules.fidelity : 'reconstructed';
  const hasOverlays = supposed.config !== installation.config || (installation.options.overlays ?? []).length > 0;
  return {
    fidelity: isLeftToProvider || source.cutShort === 'limit' ? 'estimated' : fidelity,
    isWhatIf: hasOverlays || supposed.window !== undefined,
    at: supposed.now,
    turn: source.turn,
    request,
    gates,
    rows,
    before: size('Before'),
    after: size('After'),
    overhead,
    lastCall: lastCallOf(local[lastCall]?.entry),
    thresholds: thresholdsOf(supposed.config.settings, window, rules),
    hasFlushed: !source.turn && row.memoryFlushCompactionCount === (row.compactionCount ?? 0),
    notes: notesOn(installation, source, supposed),
  };
}
