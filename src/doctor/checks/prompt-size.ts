import { explainChange, takenBy } from '../../inspect/context/size-changes.ts';
import { t } from '../../model/language.ts';
import { counted, grouped } from '../../model/numbers.ts';
import { redactedStart } from '../../model/secrets.ts';
import type { Session } from '../../model/session.ts';
import { DAY } from '../../model/time.ts';
import { substanceOf } from '../../rules/compaction.ts';
import type { Installation } from '../../storage/installation.ts';
import type { Digest } from '../scan/digest.ts';
import { type PromptLosses, type SessionCheck, spotOf, utcMinute } from './check.ts';

// A prompt grows by what was added. Any other change in its size has a recorded reason, or is one of these findings.

/** After this long the conversation has gone on without what it lost. */
const FRESH_MS = 7 * DAY;

/** It reads nothing unless the scan has met something. */
export async function examineLosses(
  installation: Installation,
  session: Session,
  { sizeChange, history: { thinSummary } }: Digest,
  now: number,
  signal?: AbortSignal,
): Promise<PromptLosses> {
  const isFresh = sizeChange && now - (sizeChange.to.at ?? 0) < FRESH_MS;
  return {
    change: isFresh ? await explainChange(installation, session, sizeChange, signal) : undefined,
    summarised: thinSummary?.entryId ? await takenBy(installation, session, thinSummary.entryId, signal) : undefined,
  };
}

export const emptySummary: SessionCheck = ({ session, digest: { history }, losses: { summarised }, isOlderThan }) => {
  if (!history.thinSummary || !summarised) return undefined;
  const { at = 0, summary, tokensBefore, isLast } = history.thinSummary;
  const opening = redactedStart(substanceOf(summary) || summary.replace(/^\s*#.*$/gm, ''), 120)
    .trim()
    .split('\n')[0];
  const undo = t`"clawscope session undo ${session.key}" takes the compaction back`;
  return {
    code: 'empty-summary',
    severity: isOlderThan(at, FRESH_MS) ? 'info' : 'warning',
    message: t`It was compacted at ${utcMinute(at)}${tokensBefore ? t`, at ${grouped(tokensBefore)} tokens` : ''}, and the summary says nothing${opening ? t` but "${opening}"` : ''}. It took the place of ${counted(summarised, 'message')} and their answers.`,
    fix: t`${undo}${isLast ? '' : t`, and with it what was said since`}. Then compact it again, and read the summary.`,
    subject: isLast ? 'nothing since' : undefined,
    at,
    ...spotOf(history.thinSummary),
  };
};

const CHANGES = {
  grew: [
    t`grew`,
    t`Look for a new plugin, tool server or workspace file: "clawscope context SESSION --system" lists the parts.`,
  ],
  shrank: [
    t`shrank`,
    t`The model may have lost part of the conversation. Look for a plugin, a proxy or a local server that cuts prompts.`,
  ],
  stayed: [
    t`did not shrink after a compaction or a reset, but went`,
    t`Something else sends the old history again: look for a plugin, or a provider that keeps its own state. Then use /new.`,
  ],
} as const;

export const unexplainedPromptSize: SessionCheck = ({ session, digest, losses: { change }, isOlderThan }) => {
  if (change?.unexplained === undefined) return undefined;
  const { kind, from, to, unexplained } = change;
  const [what, fix] = CHANGES[kind];
  const latest = digest.lastCall?.tokens ?? to.tokens;
  const isOver = kind === 'grew' && latest < to.tokens - unexplained / 2;
  return {
    code: 'unexplained-prompt-size',
    severity: isOver || isOlderThan(to.at ?? 0, DAY) ? 'info' : 'warning',
    message: t`At ${utcMinute(to.at ?? 0)} its prompt ${what} from ${grouped(from.tokens)} to ${grouped(to.tokens)} tokens. That is about ${grouped(Math.round(Math.abs(unexplained) / 1000) * 1000)} ${unexplained > 0 ? t`more` : t`fewer`} than its messages explain, and no record says why.`,
    fix: fix.replace('SESSION', () => session.key),
    ...spotOf(to),
  };
};
