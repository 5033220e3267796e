import { groupedBy } from '../../model/collections.ts';
import { t } from '../../model/language.ts';
import { counted, sumOf } from '../../model/numbers.ts';
import type { Session } from '../../model/session.ts';
import { asCalled } from '../../rules/model.ts';
import { markerIn } from '../../rules/pruning/markers.ts';
import { tokensIn } from '../../rules/pruning/size.ts';
import type { Request } from '../../rules/request/request.ts';
import { windowOf } from '../../rules/request/window.ts';
import { alarmingSize, type SizeChange } from '../../rules/turns/growth.ts';
import { type Installation, transcriptOf } from '../../storage/installation.ts';
import { readLiveContext } from '../../storage/live-context.ts';
import { foreignBuilderOf, requestFor } from './next-request.ts';
import { clearingTrigger } from './provider-clearing.ts';
import { type ContextRow, rowsOf } from './rows.ts';
import { type ContextSource, readContext } from './source.ts';

const MOST_CHARS = 8 * 2 ** 20;
/** An estimate from characters can be this far from a tokenizer's count. */
const ESTIMATE_ERROR = 0.6;

export interface ExplainedChange extends SizeChange {
  /** What the records give for it. Undefined where it is only the messages. */
  reason?: { kind: 'pruning' | 'prompt'; text: string };
  /** The tokens that neither the messages nor any rule account for, if they are many. Negative: missing. */
  unexplained?: number;
}

interface PastCall {
  source: ContextSource;
  request: Request;
  rows: ContextRow[];
}

async function callAt(
  installation: Installation,
  session: Session,
  { entryId, at = 0, model }: SizeChange['from'],
  signal?: AbortSignal,
): Promise<PastCall | undefined> {
  const { config, profile } = installation;
  const turn = entryId === undefined ? undefined : { entryId, transcript: transcriptOf(installation, session) };
  const source = turn && (await readContext(installation, session, { turn, signal, mostChars: MOST_CHARS }));
  if (!source || source.cutShort || source.branch.length === 0) return undefined;
  const reply = source.branch.findLast(({ message }) => message?.model === model)?.message;
  const request = requestFor(profile, { ...source, session: asCalled(session, reply) }, { config, now: at });
  return { source, request, rows: rowsOf(request.decisions, profile.pruning) };
}

const lostIn = (rows: readonly ContextRow[] = []): number => sumOf(rows, (row) => row.sizeBefore - row.sizeAfter);

/** The step of the request that took the most more, or the most less, than at the call before. */
function decisiveStep(before: PastCall, after: PastCall): ExplainedChange['reason'] {
  const byStep = ({ rows }: PastCall): Map<string | undefined, ContextRow[]> =>
    groupedBy(rows, ({ step, changes }) => step ?? changes[0]?.step);
  const [earlier, later] = [before, after].map(byStep);
  const steps = [...new Set([...(earlier?.keys() ?? []), ...(later?.keys() ?? [])])].map((step) => ({
    step,
    more: tokensIn(lostIn(later?.get(step)) - lostIn(earlier?.get(step))),
    rows: later?.get(step) ?? [],
  }));
  const { step, more = 0, rows = [] } = steps.sort((a, b) => Math.abs(b.more) - Math.abs(a.more))[0] ?? {};
  if (step === undefined || Math.abs(more) < 500) return undefined;
  if (step !== 'pruning')
    return { kind: 'prompt', text: `${rows[0]?.changes[0]?.reason ?? t`no longer applies`} (${step})` };
  if (more < 0) return { kind: 'prompt', text: t`the pruned results were sent whole again` };
  return { kind: 'pruning', text: t`${counted(rows.length, 'old tool result')} cut` };
}

/** Reasons that the rebuilt requests cannot show. */
function otherReason(
  { from, to, kind }: SizeChange,
  { source, request }: PastCall,
  installation: Installation,
): string | undefined {
  const { config, profile } = installation;
  const foreign = foreignBuilderOf(source, config, profile);
  if (foreign) return t`${foreign} builds the requests`;
  if (from.model !== to.model) return t`the model changed from ${from.model} to ${to.model}`;
  if (kind === 'stayed') return undefined;
  const isLarge = Math.max(from.tokens, to.tokens) >= clearingTrigger(request.model.window) / 2;
  if (request.policy.enabled && request.pruner === 'provider' && isLarge)
    return t`${request.model.provider} clears old results itself (inferred)`;
  // The policy may have been another then, but the markers say that there was one.
  const wasPruning = source.branch.some((entry) => markerIn(entry)?.timestamp !== undefined);
  const results = tokensIn(
    sumOf(request.decisions, ({ stored }) =>
      stored?.role === 'toolResult' ? JSON.stringify(stored.content).length : 0,
    ),
  );
  const couldBe =
    wasPruning &&
    profile.pruning.viewLasts === 'request' &&
    results * (1 + ESTIMATE_ERROR) >= Math.abs(to.tokens - from.tokens);
  return couldBe ? t`pruning was on (inferred)` : undefined;
}

/** Builds both requests again, and sets their difference against the one that the provider counted. */
export async function explainChange(
  installation: Installation,
  session: Session,
  change: SizeChange,
  signal?: AbortSignal,
): Promise<ExplainedChange> {
  const before = await callAt(installation, session, change.from, signal);
  const after = await callAt(installation, session, change.to, signal);
  if (!before || !after)
    return { ...change, reason: { kind: 'prompt', text: t`not checked: its context cannot be read whole` } };
  const expected = after.request.tokens - before.request.tokens;
  const unexplained = change.to.tokens - change.from.tokens - expected;
  const step = decisiveStep(before, after);
  const text = otherReason(change, after, installation);
  if (Math.abs(unexplained) <= Math.max(1500, Math.abs(expected) * ESTIMATE_ERROR))
    return { ...change, reason: change.kind === 'stayed' ? undefined : step };
  if (text) return { ...change, reason: { kind: text.startsWith('pruning') ? 'pruning' : 'prompt', text } };
  if (Math.abs(unexplained) >= alarmingSize(change)) return { ...change, unexplained };
  const fixed = {
    kind: 'prompt',
    text: t`not the messages: the system prompt or the tools changed (inferred)`,
  } as const;
  return { ...change, reason: change.kind === 'stayed' ? undefined : (step ?? fixed) };
}

/** How many of people's messages and earlier summaries a compaction took. With none, its summary had nothing to say. */
export async function takenBy(
  installation: Installation,
  session: Session,
  compactionId: string,
  signal?: AbortSignal,
): Promise<number> {
  const transcript = transcriptOf(installation, session);
  const read = (from: string): ReturnType<typeof readLiveContext> =>
    readLiveContext(transcript, installation.profile, { from, signal, mostChars: MOST_CHARS });
  const { branch } = await read(compactionId);
  const parentId = branch.at(-1)?.parentId;
  const kept = new Set(branch.map(({ id }) => id));
  const before = parentId ? windowOf((await read(parentId)).branch) : [];
  return before.filter(
    ({ entry, message }) => message.role === 'compactionSummary' || (message.role === 'user' && !kept.has(entry?.id)),
  ).length;
}
