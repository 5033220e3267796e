import { configSnippet } from '../../config/spellings.ts';
import type { MemoryFile } from '../../inspect/memory/files.ts';
import type { Account } from '../../inspect/trace/account.ts';
import { LONGEST_RUN_MS } from '../../inspect/trace/endings.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { grouped, percent } from '../../model/numbers.ts';
import { MINUTE, roughDuration } from '../../model/time.ts';
import { kindOf } from '../../rules/keys.ts';
import { modelOf, windowOfSession } from '../../rules/model.ts';
import { foreignRuntimeOf } from '../../rules/models/runtime.ts';
import { decideReset, resetPolicy } from '../../rules/reset.ts';
import { thresholdsOf } from '../../rules/thresholds.ts';
import { judgeTokens } from '../../rules/token-count.ts';
import type { Spot } from '../../rules/turns/turn.ts';
import { type SessionCheck, spotOf, type TranscriptCheck } from './check.ts';

const NEARLY_FULL = 0.9;
/** With less than this left for the next message and its answer, the overflow comes first. */
const LEAST_RESERVE = 1000;

export const contextNearlyFull: SessionCheck = ({ installation: { config, profile }, session, digest }) => {
  const { row, store } = session;
  const { compaction } = config.settings.agents?.defaults ?? {};
  // By default there is always a reserve.
  if (!compaction) return undefined;
  const { lastCall } = digest;
  const isRowRight = ['agrees', 'unknown'].includes(judgeTokens(row, lastCall)) && row.totalTokensFresh !== false;
  const tokens = (isRowRight ? row.totalTokens : undefined) ?? (lastCall?.shrunkSince ? 0 : (lastCall?.tokens ?? 0));
  const { window } = windowOfSession(session, config, profile);
  if (tokens <= window * NEARLY_FULL || foreignRuntimeOf(session, modelOf(session, config, profile), config.settings))
    return undefined;
  const { compactAt } = thresholdsOf(config.settings, window, profile.pruning);
  if (compactAt !== undefined && compactAt <= window - LEAST_RESERVE) return undefined;
  const isOff = compactAt === undefined;
  const cause = isOff ? t`compaction is off` : t`compaction waits until ${grouped(compactAt)}`;
  return {
    code: 'context-nearly-full',
    severity: 'warning',
    message: t`It holds ${grouped(tokens)} of ${grouped(window)} tokens (${percent(tokens / window)}), and ${cause}. Its turns will fail once it overflows.`,
    fix: isOff
      ? t`Compact or reset it now. Then remove enabled: false from agents.defaults.compaction.`
      : t`Compact or reset it now. Then raise reserveTokens and reserveTokensFloor in agents.defaults.compaction.`,
    file: store,
  };
};

export const tokenCountMismatch: SessionCheck = ({ session: { row }, digest: { lastCall }, now }) => {
  const verdict = judgeTokens(row, lastCall);
  // The row is written when the turn ends.
  const isMidTurn = Math.abs(now - (lastCall?.at ?? 0)) < (row.status === 'running' ? LONGEST_RUN_MS : MINUTE);
  if (!lastCall || isMidTurn || (verdict !== 'too-high' && verdict !== 'too-low')) return undefined;
  const effect = verdict === 'too-high' ? t`too early` : t`too late`;
  return {
    code: 'token-count-mismatch',
    severity: 'warning',
    message: t`The store says ${grouped(row.totalTokens ?? 0)} tokens, but the last call used ${grouped(lastCall.tokens)}, so compaction comes ${effect}.`,
    fix: t`Reset the session, which clears the figure. If it drifts again, the writer adds up usage over calls: upgrade it.`,
    ...spotOf(lastCall),
  };
};

export const compactionLoop: TranscriptCheck = ({ digest: { compactionRun: run } }) =>
  run && {
    code: 'compaction-loop',
    severity: 'warning',
    message: t`It was compacted ${run.count} times within ${roughDuration(run.spanMs)}. Each time costs a model call and loses detail.`,
    fix: t`Check the token count, and that agents.defaults.compaction leaves room in the window. Then reset the session.`,
    ...spotOf(run),
  };

/** A message may be routed just before a boundary and stored just after it. */
const SLACK_MS = 5 * MINUTE;

const overdue = (message: string, turn: Spot): Finding => ({
  code: 'reset-overdue',
  severity: 'warning',
  message,
  fix: t`Reset it now. Unless the setting is newer than that turn, heartbeats keep it fresh: give them a session of their own.`,
  at: turn.at,
  ...spotOf(turn),
});

/** A turn cannot have broken a setting that was made after it. Only the gateway's record of changes dates one. */
export function sinceTheirSetting(findings: Finding[], { records }: Account): Finding[] {
  const touchesSessions = (paths: string[] = ['session']): boolean =>
    paths.some((one) => /^session($|\.(reset|idle))/.test(one));
  const setAt =
    records.configChanges.findLast(({ issues, changedPaths }) => !issues && touchesSessions(changedPaths))?.at ?? 0;
  return findings.filter(({ code, at = Infinity }) => code !== 'reset-overdue' || at > setAt);
}

export const resetOverdue: SessionCheck = ({ installation: { config, profile }, session: { key, row }, digest }) => {
  const { startedAt, lastHumanTurn: turn, longestPause: pause } = digest;
  if (startedAt === undefined || turn?.at === undefined || !['main', 'group'].includes(kindOf(key, row))) {
    return undefined;
  }
  const {
    mode,
    modeSetting,
    atHour,
    idleMinutes = Infinity,
    idleSetting,
  } = resetPolicy({ key, row }, config.settings, profile);
  if (mode === 'none') return undefined;
  if (pause && pause.ms > idleMinutes * MINUTE + SLACK_MS) {
    const asked = t`${idleSetting ?? modeSetting} asks for a new transcript after ${idleMinutes} minutes`;
    return overdue(t`A turn was added after ${roughDuration(pause.ms)} of silence, though ${asked}.`, pause);
  }
  if (modeSetting === undefined || turn.at - SLACK_MS <= startedAt) return undefined;
  const { dailyResetAt = 0 } = decideReset({ key, row }, config.settings, profile, turn.at - SLACK_MS);
  if (dailyResetAt <= startedAt) return undefined;
  const asked = t`${modeSetting} asks for a new one daily at ${atHour}:00`;
  return overdue(t`A turn was added ${roughDuration(turn.at - startedAt)} into the transcript, though ${asked}.`, turn);
};

export function bootstrapTruncated({ path: file, cut, chars, isOnDisk }: MemoryFile): Finding[] {
  if (!cut) return [];
  const { rawChars, injectedChars, setting, limit = 0 } = cut;
  const isMended = cut.isOutdated || (isOnDisk && chars <= injectedChars);
  const needed =
    Math.ceil((setting === 'bootstrapMaxChars' ? rawChars : limit + rawChars - injectedChars) / 1000) * 1000;
  return [
    {
      code: 'bootstrap-truncated',
      severity: isMended ? 'info' : 'warning',
      message: t`Only ${grouped(injectedChars)} of the ${grouped(rawChars)} characters of ${file} ${isMended ? t`reached the model in an earlier turn` : t`reach the model`}: ${setting ?? t`a fixed limit`} (${grouped(limit)}) cuts it.`,
      fix: t`Shorten it, moving detail into memory/${setting ? t`, or raise agents.defaults.${setting}` : ''}.`,
      snippet: setting && configSnippet(`agents.defaults.${setting}`, needed),
      file,
    },
  ];
}
