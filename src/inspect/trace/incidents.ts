import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { groupedBy } from '../../model/collections.ts';
import type { Fate, Incident } from '../../model/fate.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { counted, grouped } from '../../model/numbers.ts';
import { unlessMissing } from '../../model/paths.ts';
import { briefError, errorKind } from '../../model/provider-error.ts';
import type { Boot } from '../../model/records.ts';
import type { Session } from '../../model/session.ts';
import { HOUR, MINUTE, roughDuration, SECOND } from '../../model/time.ts';
import { mentions, ownChatOf } from '../../rules/chats.ts';
import { type Clue, isAboutFailure } from './clues.ts';
import { LEAST_RETRIES } from './delivery.ts';
import { type Evidence, lastSignOfLife, quoting } from './evidence.ts';

const LOOP = { starts: 3, withinMs: 15 * MINUTE };

/** After several crashes a gateway may start without its channels, and say so only once. */
function errorOfStart({ clues }: Evidence, startedAt: number): string {
  const error = clues.all.find(({ at, level }) => level === 'error' && at >= startedAt && at < startedAt + STARTING_MS);
  return error ? t` Its last start logged: "${briefError(error.quote)}".` : '';
}

function outages(evidence: Evidence): Incident[] {
  const { since, now } = evidence;
  const { boots } = evidence.records;
  const stops = boots.flatMap((boot, index): (Incident & { boot: Boot })[] => {
    const to = boots[index + 1]?.at;
    if ((to ?? now) < since || (to === undefined && boot.endedAt === undefined)) return [];
    const from = boot.endedAt ?? lastSignOfLife(evidence, to);
    const isCrash = boot.endedAt === undefined || /fail|crash|forced/.test(boot.outcome ?? '');
    const what =
      boot.endedAt === undefined
        ? t`was killed or crashed`
        : isCrash
          ? t`ended badly ("${briefError(boot.reason ?? boot.outcome)}")`
          : t`was stopped`;
    const length =
      to === undefined
        ? t`has not started since`
        : t`was down for ${boot.endedAt === undefined ? t`up to ` : ''}${roughDuration(to - from)}`;
    const isAlarming = isCrash && now - (to ?? now) < HOUR;
    return [
      {
        kind: isCrash ? 'crash' : 'outage',
        from,
        to,
        cause: t`The gateway ${what}, and ${length}.`,
        sessionKeys: [],
        isAlarming,
        boot,
      },
    ];
  });
  // Short lives in a row are one incident, however each ended.
  const runs: (typeof stops)[] = [];
  for (const stop of stops) {
    const run = runs.at(-1);
    if (run && stop.from - stop.boot.at < LOOP.withinMs / LOOP.starts) run.push(stop);
    else runs.push([stop]);
  }
  return runs.flatMap((run): Incident[] => {
    const [first] = run;
    const last = run.at(-1);
    if (!first || !last || run.length < LOOP.starts) return run.map(({ boot, ...incident }) => incident);
    const crashes = run.filter(({ kind }) => kind === 'crash');
    const reason = crashes.findLast(({ boot }) => boot.reason)?.boot.reason;
    const how =
      crashes.length > 0
        ? t`, ${crashes.length} of them by a crash or a kill${reason ? `: "${briefError(reason)}"` : ''}`
        : '';
    const cause = t`The gateway stopped ${run.length} times within ${roughDuration(last.from - first.from)}${how}.${errorOfStart(evidence, last.to ?? last.boot.at)}`;
    const isAlarming = crashes.length > 0 && now - (last.to ?? now) < HOUR;
    return [
      {
        kind: crashes.length > 0 ? 'crash' : 'outage',
        from: first.from,
        to: last.to,
        cause,
        sessionKeys: [],
        isAlarming,
      },
    ];
  });
}

/** Restoring the file is not logged, so the rejection stands for as long as the file is the one that was rejected. */
function rejectedConfigs({ installation, records, clues, since }: Evidence): Incident[] {
  const { configChanges } = records;
  const logged = clues.withRole('config');
  if (logged.length === 0 && !configChanges.some(({ issues }) => issues)) return [];
  const { configFile } = installation.paths;
  const bytes = unlessMissing(() => fs.readFileSync(configFile)) ?? '';
  const hash = createHash('sha256').update(bytes).digest('hex');
  const modified = (file: string): number => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const includedAt = Math.max(0, ...installation.configFiles.filter((file) => file !== configFile).map(modified));
  const writtenAt = Math.max(includedAt, modified(configFile));
  const rejection = (from: number, to: number | undefined, why: string): Incident => ({
    kind: 'config',
    from,
    to,
    ...(quoting(t`The gateway rejected the config`, why) as { cause: string }),
    sessionKeys: [],
    isAlarming: to === undefined,
  });
  const recorded = configChanges.flatMap(({ at, hash: rejected, issues }, index) => {
    const to =
      configChanges[index + 1]?.at ?? (rejected === hash && includedAt <= at ? undefined : Math.max(at, writtenAt));
    return issues && (to ?? Infinity) >= since ? rejection(at, to, issues.join('; ')) : [];
  });
  const unrecorded = logged.filter(
    ({ at }) => !recorded.some(({ from, to = Infinity }) => at > from - 5 * SECOND && at <= to + SECOND),
  );
  const fromLog = [...groupedBy(unrecorded, ({ quote }) => quote).values()].map((lines) => {
    const { at, quote } = lines.at(-1) as Clue;
    return rejection(
      lines[0]?.at ?? at,
      writtenAt > at ? writtenAt : undefined,
      quote.replace(/^config reload skipped \(invalid config\): /, ''),
    );
  });
  return [...recorded, ...fromLog];
}

const keysOf = (things: readonly { sessionKey?: string }[]): string[] => [
  ...new Set(things.flatMap(({ sessionKey }) => sessionKey ?? [])),
];

/** One error in several sessions is not the fault of any of their histories. */
function sharedFailures(fates: readonly Fate[], { since }: Evidence): Incident[] {
  const failed = fates.filter(({ fault, at }) => fault === 'failed' && at >= since);
  return [...groupedBy(failed, ({ error = '' }) => errorKind(error)).values()].flatMap((alike): Incident | [] => {
    const sessionKeys = keysOf(alike);
    const { at: last, error = '' } = alike.at(-1) as Fate;
    if (sessionKeys.length < 2) return [];
    const hasRecovered = fates.some(({ at, outcome }) => at > last && outcome === 'answered');
    const cause = t`${counted(alike.length, 'turn')} in ${sessionKeys.length} sessions failed alike: "${error}".`;
    return {
      kind: 'provider',
      from: alike[0]?.at ?? last,
      to: hasRecovered ? last : undefined,
      cause,
      error,
      sessionKeys,
      isAlarming: false,
    };
  });
}

/** These only echo a fault that has a better record. */
const NOISE =
  /chat ?action|typing|is draining|blind replay|orphaned user|startup-orphaned|model fallback|failover decision|non-loopback/i;
const RECURRING = { errors: 3, warnings: 5 };
const STARTING_MS = 90 * SECOND;
const QUIET_MS = 10 * MINUTE;

/** Several parts of a gateway report one fault, each with its own words in front. */
const gistOf = ({ quote }: Clue): string => errorKind(/: ((?:[^\s:]+ ){3,}[^:]+)$/.exec(quote)?.[1] ?? quote);

function recurringErrors(fates: readonly Fate[], sessions: readonly Session[], evidence: Evidence): Incident[] {
  const { clues, explained, records, now, since, installation } = evidence;
  const namesOf = ({ key, row }: Session): string[] => [fold(key), row.sessionId ?? ''];
  const read = new Map(sessions.flatMap((session) => namesOf(session).map((name) => [name, session])));
  const traces = new Set([...explained].flatMap((one) => ('trace' in one && one.trace) || []));
  const unexplained = clues.all.filter(
    (clue) =>
      ['trouble', 'send-failed'].includes(clue.role) &&
      clue.at >= since &&
      isAboutFailure(clue) &&
      !explained.has(clue) &&
      !traces.has(`${clue.trace}`) &&
      !NOISE.test(clue.text) &&
      !/outcome=error$/.test(clue.quote) &&
      !(clue.facts.jobId && records.jobs.some(({ id }) => id === clue.facts.jobId)),
  );
  if (unexplained.length === 0) return [];
  const known = new Set(installation.sessions.flatMap(namesOf));
  const told = new Set(fates.flatMap(({ fault, error }) => (fault && error ? gistOf({ quote: error } as Clue) : [])));
  const lastAnswer = fates.findLast(({ outcome }) => outcome === 'answered')?.at ?? 0;
  const chats = sessions.flatMap((session) => {
    const chat = ownChatOf(session);
    return chat ? { ...chat, sessionKey: session.key } : [];
  });
  const ownOrNobodys = unexplained.filter(
    (clue) => read.has(`${clues.ownerOf(clue)}`) || !known.has(`${clues.ownerOf(clue)}`),
  );
  return [...groupedBy(ownOrNobodys, gistOf)].flatMap(([gist, lines]): Incident | [] => {
    const last = lines.at(-1) as Clue;
    const times = new Set(lines.map(({ at, trace }) => trace ?? Math.floor(at / SECOND))).size;
    const isFatal = lines.some(
      ({ level, text }) => level === 'fatal' || /uncaught exception|unhandled (?:promise )?rejection/i.test(text),
    );
    const isError = lines.some(({ level }) => level !== 'warn');
    const isAtStarts =
      lines.every(({ at }) => records.boots.some((boot) => at >= boot.at && at - boot.at < STARTING_MS)) &&
      times <= records.boots.length;
    if (told.has(gist) || (!isFatal && (isAtStarts || (!isError && times < RECURRING.warnings)))) return [];
    const hasEnded = now - last.at > (lastAnswer > last.at ? QUIET_MS : 6 * HOUR);
    const recent = [...new Set(lines.slice(-50).map(({ text }) => text))].join('\n');
    const named = chats.filter(({ peer }) => mentions(recent, peer));
    const sessionKeys = keysOf([
      ...lines.map((clue) => ({ sessionKey: read.get(`${clues.ownerOf(clue)}`)?.key })),
      ...named,
    ]);
    const where = last.subsystem ? ` (${last.subsystem})` : '';
    const cause = t`The log has ${isError ? t`an error` : t`a warning`}${where}${times > 1 ? t` ${grouped(times)} times` : ''}: "${last.quote}".`;
    const isAlarming =
      !hasEnded &&
      (isFatal || last.role === 'send-failed' || times >= (isError ? RECURRING.errors : RECURRING.warnings));
    return {
      kind: 'error',
      from: lines[0]?.at ?? last.at,
      to: last.at,
      cause,
      error: last.quote,
      sessionKeys,
      isAlarming,
    };
  });
}

/** What the outbound queue has failed to send, and no message accounts for. */
function lostReplies(fates: readonly Fate[], { records, explained, since }: Evidence): Incident[] {
  // An emptied row names no chat. It is taken to be one of the replies that are known to be lost, if any is left.
  const known = fates.filter(({ fault, at }) => fault === 'undelivered' && at >= since - HOUR).map(({ at }) => at);
  const lost = records.failedSends.filter((send) => {
    if (explained.has(send)) return false;
    const isBlank = send.to === undefined && send.sessionKey === undefined;
    if (isBlank && (known[0] ?? Infinity) <= send.at) return known.shift() === undefined;
    return send.isAbandoned ? send.at >= since : send.attempts >= LEAST_RETRIES;
  });
  const targetOf = ({ channel = '', to = '' }): string =>
    to.startsWith(`${channel}:`) || !to ? to : `${channel}:${to}`;
  return [...groupedBy(lost, (send) => `${send.isAbandoned} ${targetOf(send)}`).values()].map((sends) => {
    const last = sends.reduce((most, send) => (send.attempts >= most.attempts ? send : most));
    const count = `${counted(sends.length, 'reply', 'replies')}${targetOf(last) && t` to ${targetOf(last)}`}`;
    const lead = last.isAbandoned
      ? t`The gateway gave up on ${count} in its outbound queue`
      : t`Sending ${count} has failed ${last.attempts} times`;
    const erased = last.isAbandoned
      ? t` It keeps neither the chat nor the error of a dead letter.`
      : t` No error is recorded.`;
    const times = sends.map(({ at }) => at);
    return {
      kind: 'lost-replies',
      from: Math.min(...times),
      to: last.isAbandoned ? Math.max(...times) : undefined,
      ...(last.error ? (quoting(lead, last.error) as { cause: string }) : { cause: `${lead}.${erased}` }),
      sessionKeys: keysOf(sends),
      isAlarming: true,
    };
  });
}

/** `fates` are oldest first, and `sessions` those that were read for them. */
export const incidentsOf = (fates: readonly Fate[], sessions: readonly Session[], evidence: Evidence): Incident[] => [
  ...outages(evidence),
  ...rejectedConfigs(evidence),
  ...sharedFailures(fates, evidence),
  ...recurringErrors(fates, sessions, evidence),
  ...lostReplies(fates, evidence),
];
