import { type Entry, entryTime } from '../../model/entry.ts';
import { asFailure } from '../../model/errors.ts';
import { isJump } from '../../model/jump.ts';
import { t } from '../../model/language.ts';
import { textOf } from '../../model/message.ts';
import { grouped } from '../../model/numbers.ts';
import type { Session } from '../../model/session.ts';
import type { Sight, Sighting } from '../../model/sighting.ts';
import type { Transcript } from '../../model/source.ts';
import { markerIn, resultKey } from '../../rules/pruning/markers.ts';
import { QUOTED_CHARS, type Quoting, quotableText, quotingOf, resetAfter } from '../../rules/request/carry-over.ts';
import type { Request } from '../../rules/request/request.ts';
import { isBoundary } from '../../rules/request/window.ts';
import { decideReset } from '../../rules/reset.ts';
import { isMirror } from '../../rules/turns/copies.ts';
import { walkBranch } from '../../storage/branch.ts';
import { type Installation, transcriptOf } from '../../storage/installation.ts';
import { newerFormsIn } from './newer-forms.ts';
import { foreignBuilderOf, requestFor, type ServedSource } from './next-request.ts';
import { withProviderClearing } from './provider-clearing.ts';
import { type ContextRow, rowsOf } from './rows.ts';
import { readContext } from './source.ts';

/** Of stored JSON: the live context, and again what lies behind it. */
const MOST_CHARS = 16 * 2 ** 20;
/** With less of its start than this, a result is only the notice of its cut. */
const FEWEST_KEPT = 5;

interface Looking {
  now: number;
  /** The oldest message that will be asked about. What lies behind the live context is read only as far as that. */
  since?: number;
  served?: ServedSource['served'];
  signal?: AbortSignal;
}

const WHOLE: Sighting = { seen: 'whole' };
const REWOUND: Sighting = { seen: 'gone', cause: t`It is on a branch that a rewind or a second attempt left behind.` };
const unknown = (cause: string): Sighting => ({ seen: 'unknown', cause });

function wentAt(boundary: Entry): Sighting {
  const at = entryTime(boundary);
  if (boundary.type === 'compaction')
    return { seen: 'summarised', at, cause: t`A compaction put a summary in its place.` };
  return { seen: 'gone', at, cause: t`A reset${boundary.reason ? ` (${boundary.reason})` : ''} left it behind.` };
}

/** Follows a branch backwards, and knows which compaction or reset took each entry that it comes to. */
class Losses {
  /** Those that have been passed, but whose kept entries have not. */
  private keeping: Entry[] = [];
  latest?: Sighting;

  /** A summary outlives neither a reset nor a request that drops it. */
  constructor(private readonly lostSummary?: Sighting) {}

  at(entry: Entry): Sighting | undefined {
    const loss = this.latest;
    if (isBoundary(entry)) this.keeping.push(entry);
    const keepsNoMore = ({ firstKeptEntryId, id }: Entry): boolean => (firstKeptEntryId ?? id) === entry.id;
    for (const boundary of this.keeping.filter(keepsNoMore)) {
      const went = wentAt(boundary);
      if (went.seen === 'gone') this.latest = went;
      else if (this.latest?.seen !== 'gone') this.latest = this.lostSummary ?? went;
    }
    this.keeping = this.keeping.filter((boundary) => !keepsNoMore(boundary));
    return loss;
  }
}

/** By result, when a round first pruned it. */
function pruningTimes(branch: readonly Entry[]): Map<string, number | undefined> {
  const times = new Map<string, number | undefined>();
  for (const entry of branch.toReversed()) {
    const { view, patch } = markerIn(entry) ?? {};
    for (const { key, mode } of view?.prunedToolResults ?? patch?.prunedToolResults.set ?? [])
      times.set(`${key} ${mode}`, entryTime(entry));
  }
  return times;
}

function sightingOf(row: ContextRow, prunedAt: Map<string, number | undefined>): Sighting {
  const { action, step, reason, charsBefore, charsAfter, stored, sent } = row;
  const left = t`${grouped(charsAfter)} of its ${grouped(charsBefore)} characters`;
  if (step === 'provider') return unknown(t`The provider clears old results itself, and this is likely one of them.`);
  if (step === 'pruning') {
    const isEarlier = reason === t`by earlier pruning` && stored !== undefined;
    const at = isEarlier ? prunedAt.get(`${resultKey(stored)} ${action === 'cleared' ? 'hard' : 'soft'}`) : undefined;
    if (action === 'cleared')
      return { seen: 'gone', at, cause: isEarlier ? t`Pruning cleared it.` : t`Pruning clears it at the next turn.` };
    return {
      seen: 'trimmed',
      at,
      cause: isEarlier ? t`Pruning left ${left}.` : t`Pruning leaves ${left} at the next turn.`,
    };
  }
  const sentText = stored?.__openclaw?.modelPromptProjection?.text;
  if (sent && sentText !== undefined && !sentText.includes(textOf(stored?.content).trim()) && !stored?.provenance)
    return unknown(t`The gateway sends another text in its place. Context shows it.`);
  if (action === 'dropped' || step === 'failure-notices') return { seen: 'gone', cause: t`It is not sent: ${reason}.` };
  // A result that was stored cut is sent as History shows it.
  if (action !== 'cut' || charsAfter >= charsBefore) return WHOLE;
  return textOf(stored?.content).startsWith(textOf(sent?.content).slice(0, FEWEST_KEPT))
    ? { seen: 'trimmed', cause: t`It is cut to ${left}: ${reason}.` }
    : { seen: 'gone', cause: t`Only a notice is left of it: ${reason}.` };
}

function rowsIn(request: Request, { profile }: Installation, { row }: Session): ContextRow[] {
  const rows = rowsOf(request.decisions, profile.pruning);
  const isLeftToProvider = request.policy.enabled && request.pruner === 'provider';
  const tokens = Math.max(request.tokens, row.totalTokens ?? 0);
  return isLeftToProvider ? withProviderClearing(rows, request, tokens).rows : rows;
}

/** A message that was joined to the next of its role shares that one's fate. */
function sightingsIn(rows: readonly ContextRow[], branch: readonly Entry[]): Map<string | undefined, Sighting> {
  const prunedAt = pruningTimes(branch);
  const sightings = new Map<string | undefined, Sighting>();
  const next = new Map<string, Sighting>();
  for (const row of rows.toReversed()) {
    if (row.action !== 'merged') next.set(row.role, sightingOf(row, prunedAt));
    if (row.entry?.id !== undefined) sightings.set(row.entry.id, next.get(row.role) ?? WHOLE);
  }
  return sightings;
}

function quoted(lost: Sighting, text: string, { channel, count, isCertain }: Quoting): Sighting {
  const latest = t`the chat's last ${count} messages`;
  if (!isCertain)
    return { ...lost, seen: 'unknown', cause: t`${lost.cause} But ${channel} may quote it among ${latest}.` };
  const cause = t`${lost.cause} But ${channel} still quotes it among ${latest}.`;
  return { ...lost, seen: text.length > QUOTED_CHARS ? 'trimmed' : 'whole', cause };
}

async function sightOfLive(installation: Installation, session: Session, looking: Looking): Promise<Sight> {
  const { config, profile } = installation;
  const { now, since = -Infinity, served, signal } = looking;
  const source = { ...(await readContext(installation, session, { signal, mostChars: MOST_CHARS })), served };
  const { branch, cutShort, oldest } = source;
  const foreign = foreignBuilderOf(source, config, profile);
  if (foreign) return () => unknown(t`${foreign} builds this session's requests.`);
  const [newer] = newerFormsIn(branch);
  if (newer) return () => unknown(newer);
  const reset = decideReset(session, config.settings, profile, now);
  if (cutShort === 'limit' && !reset.stale) return () => unknown(t`The context is too large to work that out.`);

  const ahead = reset.stale ? resetAfter(branch, profile) : undefined;
  const request = requestFor(profile, ahead ? { ...source, branch: [...branch, ahead] } : source, { config, now });
  const sent = sightingsIn(rowsIn(request, installation, session), branch);
  const dueReset: Sighting = {
    seen: 'gone',
    cause: t`The next message starts a reset (${reset.cause}), which leaves it behind.`,
  };
  const summary = sent.get(branch.findLast(isBoundary)?.id);
  const lostSummary =
    summary?.seen === 'gone' ? { ...summary, cause: t`Only a summary had it. ${summary.cause}` } : undefined;
  const losses = new Losses(ahead ? dueReset : lostSummary);
  const quoting = quotingOf(session, config.settings, profile);
  let quotes = quoting?.count ?? 0;
  let ownQuotes = profile.request.quotesOwnStore ? quotes : 0;
  const sightings = new Map<string, Sighting>();
  const note = (entry: Entry): void => {
    const loss = losses.at(entry);
    const known = sent.get(entry.id) ?? loss ?? (ahead ? dueReset : { seen: 'gone', cause: t`It is never sent.` });
    const isOwn = ownQuotes > 0 && entry.message?.role === 'user';
    const text = quoting && (quotes > 0 || isOwn) && !isMirror(entry) && quotableText(entry, quoting);
    const isLost = known.seen === 'gone' || known.seen === 'summarised';
    sightings.set(
      `${entry.id} ${entryTime(entry)}`,
      text && isLost ? quoted(known, text, { ...quoting, isCertain: quoting.isCertain && quotes > 0 }) : known,
    );
    if (text) quotes--;
    if (text && isOwn) ownQuotes--;
  };
  branch.toReversed().forEach(note);

  /** Nothing from before this time has been met. */
  let readFrom = (oldest && entryTime(oldest.entry)) ?? -Infinity;
  let chars = 0;
  let isWholeBranch = true;
  for await (const { entry, text, behindGap } of oldest
    ? walkBranch(transcriptOf(installation, session), profile, { after: oldest, signal })
    : []) {
    chars += text.length;
    isWholeBranch = chars <= MOST_CHARS && readFrom >= since;
    if (!isWholeBranch) break;
    if (behindGap) losses.latest = { seen: 'gone', cause: t`A missing entry cuts it off from what follows.` };
    if (!entry || isJump(entry)) continue;
    note(entry);
    readFrom = entryTime(entry) ?? readFrom;
  }

  return (entry, isOnBranch) => {
    const { id, time = -Infinity } = entry;
    if (id === undefined) return unknown(t`It has no id to know it by.`);
    const sighting = sightings.get(`${id} ${entry.time}`);
    if (sighting) return sighting;
    // The caller may have read what was added since.
    if (isOnBranch && (isWholeBranch || time > readFrom)) return WHOLE;
    if (isWholeBranch || time > readFrom) return REWOUND;
    if (profile.reset.staysInTranscript && time < (session.row.sessionStartedAt ?? 0) && losses.latest?.seen !== 'gone')
      return { seen: 'gone', cause: t`A reset left it behind.` };
    if (losses.latest?.seen === 'gone') return { seen: 'gone', cause: t`A reset or a missing entry lies after it.` };
    return isOnBranch && losses.latest
      ? { seen: 'summarised', cause: losses.latest.cause }
      : unknown(t`It lies too far back to tell whether a summary has it or a rewind left it.`);
  };
}

const ARCHIVED = {
  live: t`No session uses this transcript any more.`,
  reset: t`A reset archived this transcript.`,
  deleted: t`Its session was deleted.`,
};

/** From the function that builds the next request. `session` is the one whose key the transcript has, if any. */
export async function sightOf(
  installation: Installation,
  session: Session | undefined,
  transcript: Transcript,
  looking: Looking,
): Promise<Sight> {
  if (!installation.can.readFiles) return () => unknown(t`A gateway does not serve what it sends.`);
  const { status, archivedAt: at, sessionId } = transcript;
  const live =
    session &&
    (await sightOfLive(installation, session, looking).catch((error): Sight => {
      looking.signal?.throwIfAborted();
      return () => unknown(asFailure(error, transcript.file).message);
    }));
  if (live && session.row.sessionId === sessionId && status === 'live') return live;
  const gone: Sighting = { seen: 'gone', at, cause: ARCHIVED[status === 'backup' ? 'live' : status] };
  // A repair, or a gateway's rewind, goes on in a copy that keeps the ids.

  return (entry) => {
    const copy = live?.(entry);
    return copy && copy !== REWOUND && copy.seen !== 'unknown' && copy.seen !== 'gone' ? copy : gone;
  };
}
