import path from 'node:path';
import type { Config } from '../config/config.ts';
import type { Description } from '../inspect/describe/describe.ts';
import type { Finding } from '../model/finding.ts';
import { t } from '../model/language.ts';
import { own } from '../model/lenient.ts';
import { briefError } from '../model/provider-error.ts';
import type { Schedule } from '../model/records.ts';
import { termFor } from '../model/terms.ts';
import { roughDuration } from '../model/time.ts';
import { startsAfreshEachRun } from '../rules/lifecycle.ts';
import type { TokenVerdict } from '../rules/token-count.ts';
import { findingLines } from './findings.ts';
import { compact, counted, dateTime, grouped, percent } from './format.ts';
import { clip, fit, hanging, rule } from './layout.ts';
import { faint, joined, type Line, line, span, strong } from './line.ts';
import { STATE_WORDS } from './sessions.ts';
import { settingNote } from './settings.ts';
import { outcomeSpan } from './trace.ts';

const LABEL_COLUMNS = 13;
/** All rows but the timeline's, when none has to wrap. */
const FIXED_ROWS = 16;
const LEAST_TIMELINE_ROWS = 3;

/** `isSuspect` marks a fact that may be the answer to its section's question. */
type Fact = [label: string, value: Line, isSuspect?: boolean, ...more: Line[]];

const ago = (time: number | undefined, now: number): string | undefined =>
  time === undefined ? undefined : t`${roughDuration(now - time)} ago`;

/** `to telegram:123456789` */
export function deliveryText({ channel, to }: Description['delivery']): string {
  if (!channel) return t`to no channel`;
  return t`to ${to?.startsWith(`${channel}:`) ? to : [channel, to].filter(Boolean).join(':')}`;
}

function runFact({ run, session, isArchived }: Description, now: number): Fact {
  const age = run.since === undefined ? '' : t` for ${roughDuration(now - run.since)}`;
  if (run.live) return [t`run`, joined([t`running${age}`, run.cause]), run.cause !== undefined];
  if (isArchived) return [t`run`, line(t`archived: it refuses every message until it is restored`), true];
  if (run.status === 'running') return [t`run`, line(t`marked running${age}; no live run is seen`), true];
  if (session.state === 'terminated')
    return [t`run`, line(t`terminated; an inbound message or /new restarts it`), true];
  const outcome = run.aborted ? t`aborted` : run.status && termFor(run.status);
  return [t`run`, joined([t`idle`, outcome && t`last run ${outcome}`]), run.aborted];
}

function lockFact({ lock, seesFiles }: Description, now: number): Fact {
  if (!lock) return [t`lock`, line(seesFiles ? t`none` : t`not served by the gateway`)];
  const owner = lock.pid === undefined ? t`owner unknown` : t`pid ${lock.pid}, ${lock.ownerAlive ? t`alive` : t`gone`}`;
  const parts = [owner, t`taken ${ago(lock.createdAt, now)}`, faint(path.basename(lock.file))];
  return [t`lock`, joined(parts), !lock.ownerAlive];
}

function unansweredFact({ unanswered, outcomes }: Description, now: number, room: number): Fact {
  if (!unanswered)
    return [
      t`unanswered`,
      joined([t`none`, outcomes.answered ? faint(t`${outcomes.answered} answered in the last day`) : undefined]),
    ];
  const { at, name, text, cause } = unanswered;
  const message = clip(joined([ago(at, now), name && strong(name), text ?? faint(t`text not on record`)]), room);
  return [t`unanswered`, message, true, line(outcomeSpan(unanswered), cause && `: ${cause}`)];
}

const SCHEDULES: Record<string, (schedule: Schedule) => string> = {
  at: ({ at = '' }) => t`once, at ${dateTime(Date.parse(at))}`,
  every: ({ everyMs = 0 }) => t`every ${roughDuration(everyMs)}`,
  cron: ({ expr, tz }) => `${expr} (${tz ?? t`the gateway's time zone`})`,
};

function jobFacts(job: NonNullable<Description['job']>, now: number): Fact[] {
  const { name, schedule, isEnabled, nextAt, delivery, runs } = job;
  const next =
    nextAt !== undefined &&
    `${dateTime(nextAt)}, ${nextAt > now ? t`in ${roughDuration(nextAt - now)}` : t`overdue by ${roughDuration(now - nextAt)}`}`;
  const isDelivered = delivery !== undefined && delivery.mode !== 'none';
  return [
    [t`schedule`, joined([name, own(SCHEDULES, schedule.kind)?.(schedule) ?? t`of an unknown kind`])],
    [t`next run`, line(isEnabled ? next || t`not recorded` : t`none: the job is switched off`), !isEnabled],
    [
      t`delivers`,
      line(isDelivered ? deliveryText({ channel: delivery.channel ?? 'last', to: delivery.to }) : t`nowhere`),
    ],
    ...runs
      .toReversed()
      .map(
        (run, index): Fact => [
          index === 0 ? t`runs` : '',
          joined([dateTime(run.at), outcomeSpan(run), run.cause]),
          run.fault !== undefined,
        ],
      ),
  ];
}

function silenceFacts(description: Description, config: Config, now: number, room: number): Fact[] {
  const { lastError, unanswered, sendPolicy, queue, delivery, otherModel } = description;
  const isQuoted = lastError && unanswered?.cause?.includes(briefError(lastError.message));
  const error =
    lastError &&
    joined([
      ago(lastError.at, now),
      lastError.recovered && t`a call has worked since`,
      isQuoted ? faint(t`quoted above`) : lastError.message,
    ]);
  const queued = [
    queue.waiting.length > 0 && t`${counted(queue.waiting.length, 'message')} waiting`,
    queue.stranded && t`${counted(queue.stranded.length, 'message')} interrupted, which will not run`,
  ].filter(Boolean);
  const waiting = queued.length > 0 ? queued.join(', ') : undefined;
  const model: Fact[] = otherModel
    ? [[t`model`, line(t`${otherModel.answered} answered last, and the config now says ${otherModel.declared}`)]]
    : [];
  const policy = [termFor(sendPolicy.decision), sendPolicy.reason, sendPolicy.needsPermission && t`asks first`];
  return [
    unansweredFact(description, now, room),
    runFact(description, now),
    lockFact(description, now),
    [t`last error`, clip(error ?? line(t`none`), 2 * room - 10), lastError?.recovered === false],
    ...model,
    [t`send policy`, joined([...policy, settingNote(config, sendPolicy.setting)]), sendPolicy.decision === 'deny'],
    [
      t`queue`,
      line(waiting ?? (queue.observable ? t`empty` : joined([t`not observable`, queue.note && faint(queue.note)]))),
      queue.stranded !== undefined,
    ],
    [t`replies go`, line(deliveryText(delivery))],
  ];
}

function resetFacts({ reset, transcript, seesFiles, session }: Description, config: Config, now: number): Fact[] {
  const { stale, cause, nextAt, policy } = reset;
  const daily = policy.mode === 'daily' && t`daily at ${policy.atHour}:00`;
  const idle =
    policy.mode !== 'none' && policy.idleMinutes !== undefined && t`after ${policy.idleMinutes} idle minutes`;
  const next = stale
    ? t`at the next message (${termFor(cause)})`
    : nextAt === undefined
      ? t`never, except by /new or /reset`
      : t`the first message after ${dateTime(nextAt)}, in ${roughDuration(nextAt - now)} (${termFor(cause)})`;
  const source = settingNote(config, reset.setting ?? policy.modeSetting ?? 'session.reset');
  const began = transcript.startedAt === undefined ? undefined : t`began ${dateTime(transcript.startedAt)}`;
  const noSize = seesFiles ? t`not written yet` : t`size not served by the gateway`;
  const size = transcript.bytes === undefined ? noSize : `${compact(transcript.bytes)}B`;
  const schedule: Fact[] = startsAfreshEachRun(session.kind)
    ? [[t`next reset`, line(t`at each run: a cron job starts a new transcript every time`)]]
    : [
        [t`next reset`, line(next), stale],
        [t`policy`, joined([daily, idle, !daily && !idle && t`no automatic reset`, source])],
      ];
  return [
    ...schedule,
    [t`transcript`, transcript.problem ? line(transcript.problem) : joined([began, size]), Boolean(transcript.problem)],
  ];
}

function timelineFacts({ timeline, session }: Description, room: number, rows: number): Fact[] {
  const latest = timeline.slice(0, timeline.length > rows ? rows - 1 : rows);
  const shown = timeline.filter((one) => latest.includes(one) || one.sessionKey);
  const facts = shown.map(({ kind, at, cause, archivedId, isInferred, sessionKey, isSuspect }): Fact => {
    const inferred = isInferred ? t` (inferred)` : '';
    const archive = archivedId && faint(t`was ${archivedId.slice(0, 8)}${inferred}`);
    const text = joined([at !== undefined && dateTime(at), archive, cause]);
    return sessionKey
      ? [termFor(kind), text, isSuspect, line(strong(sessionKey), faint(inferred))]
      : [termFor(kind), clip(text, 2 * room - 10), isSuspect];
  });
  const unseen = session.compactionCount - timeline.filter(({ kind }) => kind === 'compaction').length;
  const more = timeline.length - shown.length + Math.max(0, unseen);
  if (more > 0) return [...facts, ['', line(faint(t`and ${more} earlier`))]];
  return facts.length > 0 ? facts : [[t`so far`, line(t`no reset, compaction, pruning or rewind`)]];
}

const TOKEN_VERDICTS: Record<TokenVerdict, string> = {
  agrees: t`they agree`,
  'too-high': t`the store says over twice as much`,
  'too-low': t`the store says under half`,
  stale: t`the store marks its figure as out of date`,
  unknown: t`nothing to compare`,
};

function tokenFacts({ tokens: { stored, lastCall, verdict }, session }: Description, now: number): Fact[] {
  const window = session.contextTokens;
  const share = stored !== undefined && window ? t`${percent(stored / window)} of ${compact(window)}` : undefined;
  const outcome = verdict === 'agrees' && lastCall?.shrunkSince ? t`the context shrank since` : TOKEN_VERDICTS[verdict];
  const call = [lastCall ? grouped(lastCall.tokens) : t`none`, ago(lastCall?.at, now), outcome];
  return [
    [t`store`, joined([stored === undefined ? t`no figure` : grouped(stored), share])],
    [t`last call`, joined(call), verdict.startsWith('too-')],
  ];
}

/** The timeline is cut to leave the whole within `height` rows. */
export function describeLines(
  description: Description,
  config: Config,
  now: number,
  { width, height }: { width: number; height: number },
): Line[] {
  const room = width - LABEL_COLUMNS - 2;
  const { key, kind, state, label, names, model, sessionId } = description.session;
  const section = (question: string, facts: Fact[]): Line[] => [
    rule(width, line(strong(question))),
    ...facts.flatMap(([name, value, isSuspect, ...more]) =>
      hanging(line(span(isSuspect ? '! ' : '  ', 'warn'), fit([faint(name)], LABEL_COLUMNS)), [value, ...more], width),
    ),
  ];
  const heading = joined([
    (label ?? names[0]) && strong(label ?? names[0] ?? ''),
    key,
    termFor(kind),
    STATE_WORDS[state][0],
    model ?? undefined,
    faint(sessionId ?? t`no id`),
  ]);
  return [
    clip(heading, width),
    ...section(t`Why is it silent?`, silenceFacts(description, config, now, room)),
    ...(description.job ? section(t`When does it run?`, jobFacts(description.job, now)) : []),
    ...section(t`Why did it forget, or never reset?`, [
      ...resetFacts(description, config, now),
      ...timelineFacts(description, room, Math.max(LEAST_TIMELINE_ROWS, height - FIXED_ROWS)),
    ]),
    ...section(t`Is the token count right?`, tokenFacts(description, now)),
  ];
}

export const doctorSection = (findings: readonly Finding[], width: number): Line[] =>
  findings.length === 0
    ? []
    : [rule(width, line(strong(t`What does the doctor say?`))), ...findings.flatMap((one) => findingLines(one, width))];
