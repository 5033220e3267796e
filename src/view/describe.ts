import path from 'node:path';
import type { Config } from '../config/config.ts';
import type { Description } from '../inspect/describe/describe.ts';
import type { Finding } from '../model/finding.ts';
import { own } from '../model/lenient.ts';
import { briefError } from '../model/provider-error.ts';
import type { Schedule } from '../model/records.ts';
import { roughDuration } from '../model/time.ts';
import { startsAfreshEachRun } from '../rules/lifecycle.ts';
import type { TokenVerdict } from '../rules/token-count.ts';
import { findingLines } from './findings.ts';
import { compact, counted, dateTime, grouped, percent } from './format.ts';
import { clip, hanging, rule } from './layout.ts';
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
  time === undefined ? undefined : `${roughDuration(now - time)} ago`;

/** `to telegram:123456789` */
export function deliveryText({ channel, to }: Description['delivery']): string {
  if (!channel) return 'to no channel';
  return `to ${to?.startsWith(`${channel}:`) ? to : [channel, to].filter(Boolean).join(':')}`;
}

function runFact({ run, session, isArchived }: Description, now: number): Fact {
  const age = run.since === undefined ? '' : ` for ${roughDuration(now - run.since)}`;
  if (run.live) return ['run', joined([`running${age}`, run.cause]), run.cause !== undefined];
  if (isArchived) return ['run', line('archived: it refuses every message until it is restored'), true];
  if (run.status === 'running') return ['run', line(`marked running${age}; no live run is seen`), true];
  if (session.state === 'terminated') return ['run', line('terminated; an inbound message or /new restarts it'), true];
  const outcome = run.aborted ? 'aborted' : run.status;
  return ['run', joined(['idle', outcome && `last run ${outcome}`]), run.aborted];
}

function lockFact({ lock, seesFiles }: Description, now: number): Fact {
  if (!lock) return ['lock', line(seesFiles ? 'none' : 'not served by the gateway')];
  const owner = lock.pid === undefined ? 'owner unknown' : `pid ${lock.pid}, ${lock.ownerAlive ? 'alive' : 'gone'}`;
  const parts = [owner, `taken ${ago(lock.createdAt, now)}`, faint(path.basename(lock.file))];
  return ['lock', joined(parts), !lock.ownerAlive];
}

function unansweredFact({ unanswered, outcomes }: Description, now: number, room: number): Fact {
  if (!unanswered)
    return [
      'unanswered',
      joined(['none', outcomes.answered ? faint(`${outcomes.answered} answered in the last day`) : undefined]),
    ];
  const { at, name, text, cause } = unanswered;
  const message = clip(joined([ago(at, now), name && span(name, 'person'), text ?? faint('text not on record')]), room);
  return ['unanswered', message, true, line(outcomeSpan(unanswered), cause && `: ${cause}`)];
}

const SCHEDULES: Record<string, (schedule: Schedule) => string> = {
  at: ({ at = '' }) => `once, at ${dateTime(Date.parse(at))}`,
  every: ({ everyMs = 0 }) => `every ${roughDuration(everyMs)}`,
  cron: ({ expr, tz }) => `${expr} (${tz ?? "the gateway's time zone"})`,
};

function jobFacts(job: NonNullable<Description['job']>, now: number): Fact[] {
  const { name, schedule, isEnabled, nextAt, delivery, runs } = job;
  const next =
    nextAt !== undefined &&
    `${dateTime(nextAt)}, ${nextAt > now ? `in ${roughDuration(nextAt - now)}` : `overdue by ${roughDuration(now - nextAt)}`}`;
  const isDelivered = delivery !== undefined && delivery.mode !== 'none';
  return [
    ['schedule', joined([name, own(SCHEDULES, schedule.kind)?.(schedule) ?? 'of an unknown kind'])],
    ['next run', line(isEnabled ? next || 'not recorded' : 'none: the job is switched off'), !isEnabled],
    [
      'delivers',
      line(isDelivered ? deliveryText({ channel: delivery.channel ?? 'last', to: delivery.to }) : 'nowhere'),
    ],
    ...runs
      .toReversed()
      .map(
        (run, index): Fact => [
          index === 0 ? 'runs' : '',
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
      lastError.recovered && 'a call has worked since',
      isQuoted ? faint('quoted above') : lastError.message,
    ]);
  const queued = [
    queue.waiting.length > 0 && `${counted(queue.waiting.length, 'message')} waiting`,
    queue.stranded && `${counted(queue.stranded.length, 'message')} interrupted, which will not run`,
  ].filter(Boolean);
  const waiting = queued.length > 0 ? queued.join(', ') : undefined;
  const model: Fact[] = otherModel
    ? [['model', line(`${otherModel.answered} answered last, and the config now says ${otherModel.declared}`)]]
    : [];
  const policy = [sendPolicy.decision, sendPolicy.reason, sendPolicy.needsPermission && 'asks first'];
  return [
    unansweredFact(description, now, room),
    runFact(description, now),
    lockFact(description, now),
    ['last error', clip(error ?? line('none'), 2 * room - 10), lastError?.recovered === false],
    ...model,
    ['send policy', joined([...policy, settingNote(config, sendPolicy.setting)]), sendPolicy.decision === 'deny'],
    [
      'queue',
      line(waiting ?? (queue.observable ? 'empty' : joined(['not observable', queue.note && faint(queue.note)]))),
      queue.stranded !== undefined,
    ],
    ['replies go', line(deliveryText(delivery))],
  ];
}

function resetFacts({ reset, transcript, seesFiles, session }: Description, config: Config, now: number): Fact[] {
  const { stale, cause, nextAt, policy } = reset;
  const daily = policy.mode === 'daily' && `daily at ${policy.atHour}:00`;
  const idle = policy.mode !== 'none' && policy.idleMinutes !== undefined && `after ${policy.idleMinutes} idle minutes`;
  const next = stale
    ? `at the next message (${cause})`
    : nextAt === undefined
      ? 'never, except by /new or /reset'
      : `the first message after ${dateTime(nextAt)}, in ${roughDuration(nextAt - now)} (${cause})`;
  const source = settingNote(config, reset.setting ?? policy.modeSetting ?? 'session.reset');
  const began = transcript.startedAt === undefined ? undefined : `began ${dateTime(transcript.startedAt)}`;
  const noSize = seesFiles ? 'not written yet' : 'size not served by the gateway';
  const size = transcript.bytes === undefined ? noSize : `${compact(transcript.bytes)}B`;
  const schedule: Fact[] = startsAfreshEachRun(session.kind)
    ? [['next reset', line('at each run: a cron job starts a new transcript every time')]]
    : [
        ['next reset', line(next), stale],
        ['policy', joined([daily, idle, !daily && !idle && 'no automatic reset', source])],
      ];
  return [
    ...schedule,
    ['transcript', transcript.problem ? line(transcript.problem) : joined([began, size]), Boolean(transcript.problem)],
  ];
}

function timelineFacts({ timeline, session }: Description, room: number, rows: number): Fact[] {
  const latest = timeline.slice(0, timeline.length > rows ? rows - 1 : rows);
  const shown = timeline.filter((one) => latest.includes(one) || one.sessionKey);
  const facts = shown.map(({ kind, at, cause, archivedId, isInferred, sessionKey, isSuspect }): Fact => {
    const inferred = isInferred ? ' (inferred)' : '';
    const archive = archivedId && faint(`was ${archivedId.slice(0, 8)}${inferred}`);
    const text = joined([at !== undefined && dateTime(at), archive, cause]);
    return sessionKey
      ? [kind, text, isSuspect, line(strong(sessionKey), faint(inferred))]
      : [kind, clip(text, 2 * room - 10), isSuspect];
  });
  const unseen = session.compactionCount - timeline.filter(({ kind }) => kind === 'compaction').length;
  const more = timeline.length - shown.length + Math.max(0, unseen);
  if (more > 0) return [...facts, ['', line(faint(`and ${more} earlier`))]];
  return facts.length > 0 ? facts : [['so far', line('no reset, compaction, pruning or rewind')]];
}

const TOKEN_VERDICTS: Record<TokenVerdict, string> = {
  agrees: 'they agree',
  'too-high': 'the store says over twice as much',
  'too-low': 'the store says under half',
  stale: 'the store marks its figure as out of date',
  unknown: 'nothing to compare',
};

function tokenFacts({ tokens: { stored, lastCall, verdict }, session }: Description, now: number): Fact[] {
  const window = session.contextTokens;
  const share = stored !== undefined && window ? `${percent(stored / window)} of ${compact(window)}` : undefined;
  const outcome = verdict === 'agrees' && lastCall?.shrunkSince ? 'the context shrank since' : TOKEN_VERDICTS[verdict];
  const call = [lastCall ? grouped(lastCall.tokens) : 'none', ago(lastCall?.at, now), outcome];
  return [
    ['store', joined([stored === undefined ? 'no figure' : grouped(stored), share])],
    ['last call', joined(call), verdict.startsWith('too-')],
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
  const { key, kind, state, label, model, sessionId } = description.session;
  const section = (question: string, facts: Fact[]): Line[] => [
    rule(width, line(strong(question))),
    ...facts.flatMap(([name, value, isSuspect, ...more]) =>
      hanging(line(span(isSuspect ? '! ' : '  ', 'warn'), faint(name.padEnd(LABEL_COLUMNS))), [value, ...more], width),
    ),
  ];
  const heading = joined([
    strong(key),
    label ?? undefined,
    kind,
    STATE_WORDS[state][0],
    model ?? undefined,
    faint(sessionId ?? 'no id'),
  ]);
  return [
    clip(heading, width),
    ...section('Why is it silent?', silenceFacts(description, config, now, room)),
    ...(description.job ? section('When does it run?', jobFacts(description.job, now)) : []),
    ...section('Why did it forget, or never reset?', [
      ...resetFacts(description, config, now),
      ...timelineFacts(description, room, Math.max(LEAST_TIMELINE_ROWS, height - FIXED_ROWS)),
    ]),
    ...section('Is the token count right?', tokenFacts(description, now)),
  ];
}

export const doctorSection = (findings: readonly Finding[], width: number): Line[] =>
  findings.length === 0
    ? []
    : [rule(width, line(strong('What does the doctor say?'))), ...findings.flatMap((one) => findingLines(one, width))];
