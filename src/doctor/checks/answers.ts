import { configSnippet } from '../../config/spellings.ts';
import type { Account } from '../../inspect/trace/account.ts';
import { groupedBy } from '../../model/collections.ts';
import { chatName, type Fate, type Fault, type Incident } from '../../model/fate.ts';
import type { Finding, Severity } from '../../model/finding.ts';
import { inEnglish, t } from '../../model/language.ts';
import { counted, listed } from '../../model/numbers.ts';
import { errorKind, faultBesideHistory, isRefusedRequest } from '../../model/provider-error.ts';
import { DAY } from '../../model/time.ts';
import { knownError, SEND_AGAIN } from '../known-errors.ts';
import { type StateCheck, type Survey, utcMinute } from './check.ts';

// Findings about answers and delivery. None looks for a particular fault: each reports what the account holds.

const MOST_NAMED = 4;

interface Kind {
  code: string;
  severity?: Severity;
  /** What happened to them: `2 messages from Ines` goes in front. */
  says: string;
  /** Whether it still counts. Default: for a day. */
  stands?(fate: Fate, account: Account): boolean;
  /** Where the error is not recognised. */
  fix(last: Fate): string;
}

const see = ({ sessionKey, peer }: Fate): string => `"clawscope trace ${sessionKey ?? peer}"`;

function isLatest(
  { at, sessionKey = '', channel, peer, replyId }: Fate,
  { recoveredAt, records, since }: Account,
): boolean {
  const job = channel === 'cron' ? records.jobs.find(({ id }) => id === peer) : undefined;
  const isOff = job && !job.isEnabled && (job.schedule.kind !== 'at' || at < since);
  const recovered = recoveredAt.get(sessionKey);
  return (
    !isOff &&
    (recovered === undefined || recovered.at <= at || (replyId !== undefined && recovered.failures.has(replyId)))
  );
}

function lostFix(last: Fate): string {
  if (inEnglish(last.cause ?? '').includes('dead letter'))
    return t`"openclaw channels dead-letters" lists them, and can resubmit them.`;
  return t`Nothing will run them: they must be sent again. ${see(last)} lists them.`;
}

const KINDS: Record<Fault, Kind> = {
  failed: {
    code: 'turn-failed',
    says: t`failed`,
    stands: isLatest,
    fix: (last) =>
      last.channel === 'cron'
        ? t`"openclaw cron runs --id ${last.peer}" shows its runs.`
        : t`Try again. If it keeps failing, ${see(last)} and "clawscope logs" show more.`,
  },
  silent: {
    code: 'no-reply',
    says: t`got no answer`,
    stands: (fate, account) => fate.at >= account.since && isLatest(fate, account),
    fix: () =>
      t`Ask again. If it keeps happening, try another model, or look in the prompt for what tells it to stay silent.`,
  },
  lost: { code: 'lost-message', says: t`got no answer`, fix: lostFix },
  stuck: {
    code: 'stuck-inbox',
    severity: 'error',
    says: t`cannot get through, so that chat is not answered`,
    stands: () => true,
    fix: () =>
      t`Run "openclaw gateway restart", which frees a dead claim. If the same error returns, "clawscope logs" shows what that message trips over.`,
  },
  missed: {
    code: 'missed-run',
    says: t`never started`,
    fix: ({ peer }) => t`"openclaw cron run ${peer}" runs it now.`,
  },
  undelivered: {
    code: 'undelivered-reply',
    says: t`had an answer that did not arrive`,
    stands: ({ at, isPending }, { since }) => at >= since || isPending === true,
    fix: () => t`Check the chat's id and the channel: "openclaw channels status --probe". ${SEND_AGAIN}`,
  },
  'kept-private': {
    code: 'reply-kept-private',
    says: t`had an answer that never reached the chat`,
    // Once is how such a model declines to speak.
    stands(fate, { fates }) {
      const latest = fates.filter(({ sessionKey, entryId }) => sessionKey === fate.sessionKey && entryId).slice(-2);
      return latest.length === 2 && latest.includes(fate) && latest.every(({ fault }) => fault === 'kept-private');
    },
    fix: (last) => t`Set ${settingIn(last)} to "automatic", or use a model that calls tools reliably.`,
  },
  unpaired: {
    code: 'awaiting-pairing',
    severity: 'info',
    says: t`did not get in`,
    fix: ({ channel }) => t`If you know them, "openclaw pairing list ${channel}" shows the request to approve.`,
  },
  repeated: {
    code: 'repeated-message',
    says: t`ran more than once`,
    fix: () => t`Look for a second gateway on the same account, or for a channel plugin that was upgraded then.`,
  },
};

const settingIn = ({ error = '' }: Fate): string => error.split(' ', 1)[0] ?? '';

function whoseIn(fates: readonly Fate[]): string {
  const isRun = fates.every(({ channel }) => channel === 'cron');
  const isMessage = ({ channel, peer }: Fate): boolean =>
    channel !== 'cron' && (channel !== peer || ['operator', 'unknown'].includes(channel));
  const nameOf = (fate: Fate): string => {
    const { channel, peer, name, room, sessionKey } = fate;
    if (channel === 'cron') return t`the cron job "${name ?? peer}"`;
    if (channel === peer) return sessionKey ?? channel;
    return (room ?? name) ? `${room ?? name} (${chatName(fate)})` : chatName(fate);
  };
  const names = listed([...new Set(fates.toReversed().map(nameOf))], MOST_NAMED);
  if (isRun) return t`${counted(fates.length, 'run')} of ${names}`;
  return fates.every(isMessage)
    ? t`${counted(fates.length, 'message')} from ${names}`
    : t`${counted(fates.length, 'turn')} of ${names}`;
}

const isReachedSince = (lost: Fate, { fates }: Account): boolean =>
  !lost.isPending && fates.some((fate) => fate.at > lost.at && fate.delivered && chatName(fate) === chatName(lost));

function findingOf(fault: Fault, alike: readonly Fate[], { account, now, installation, failedAt }: Survey): Finding {
  const { code, says, fix, severity } = KINDS[fault];
  const last = alike.at(-1) as Fate;
  const { sessionKey, at, cause } = last;
  const error = last.error && inEnglish(last.error);
  const sessionKeys = [...new Set(alike.toReversed().flatMap((fate) => fate.sessionKey ?? []))];
  const isShared = fault === 'failed' && sessionKeys.length > 1;
  const isInnocent = isShared && isRefusedRequest(error) && !faultBesideHistory(error);
  const advice = isInnocent
    ? t`No reset is likely to help. Look for what changed: the model, its provider or the tools.`
    : fault === 'undelivered' && alike.every((fate) => isReachedSince(fate, account))
      ? t`A later reply has reached that chat. ${SEND_AGAIN}`
      : knownError({ error, fault })?.advice;
  const failures =
    last.channel === 'cron' ? (account.records.jobs.find(({ id }) => id === last.peer)?.failures ?? 0) : 0;
  const more = isShared
    ? t` That error has hit ${sessionKeys.length} sessions.`
    : fault === 'failed' && failures > alike.length
      ? t` It has failed ${failures} times in a row.`
      : '';
  const session = installation.sessions.find(({ key }) => key === sessionKey);
  const inTranscript = session && last.entryId ? failedAt(session) : undefined;
  return {
    code,
    severity: severity ?? (fault === 'failed' && now - at > DAY ? 'info' : 'warning'),
    message: t`${whoseIn(alike)} ${says}, ${alike.length > 1 ? t`the latest ` : ''}at ${utcMinute(at)}. ${cause}${more}`,
    fix: advice ?? fix(last),
    subject: errorKind(error ?? fault),
    at,
    sessionKey,
    sessionKeys,
    error: ['unpaired', 'repeated'].includes(fault) ? undefined : last.error,
    snippet: fault === 'kept-private' ? configSnippet(settingIn(last), 'automatic') : undefined,
    entryId: fault === 'failed' ? last.replyId : last.entryId,
    file:
      inTranscript?.file ??
      (last.channel !== 'cron' && last.outcome !== 'waiting' ? session?.store : undefined) ??
      (account.records.isRead || last.channel === 'cron' ? account.records.file : undefined),
    line: inTranscript?.entryId === last.replyId ? inTranscript?.line : undefined,
  };
}

/** One finding for each cause, however many messages it has hit. */
export const badOutcomes: StateCheck = (survey) => {
  const { account } = survey;
  const standing = [...account.fates, ...account.others]
    .filter((fate) => fate.fault && (KINDS[fate.fault].stands?.(fate, account) ?? fate.at >= account.since))
    .sort((a, b) => a.at - b.at);
  // A chat is stuck behind its oldest message, whatever the others say.
  const causeOf = (fate: Fate): string =>
    `${fate.fault} ${fate.fault === 'stuck' ? chatName(fate) : errorKind(fate.error ?? '')}`;
  return [...groupedBy(standing, causeOf).values()].map((alike) => {
    const [{ fault, cause, error }] = alike as [Fate & { fault: Fault }];
    if (fault !== 'stuck') return findingOf(fault, alike, survey);
    const finding = findingOf(
      fault,
      alike.map((fate) => ({ ...fate, cause, error })),
      survey,
    );
    return { ...finding, subject: chatName(alike[0] as Fate) };
  });
};

const SEE_LOG = t`"clawscope logs" shows what came before.`;

/** A provider's failure is reported with the turns that it hit, and a stopped gateway by asking it. */
const INCIDENTS: Partial<Record<Incident['kind'], { code: string; fix: string; snippet?: string }>> = {
  crash: {
    code: 'gateway-crashed',
    fix: t`${SEE_LOG} If that ends without an error, look for a lack of memory in the system's log.`,
  },
  config: {
    code: 'invalid-config',
    fix: t`Correct that, or take the edit back. A running gateway keeps its old settings meanwhile, and will not start on these.`,
  },
  fallback: { code: 'model-fallback', fix: t`"clawscope logs" shows why the first model failed.` },
  error: { code: 'logged-error', fix: SEE_LOG },
  'lost-replies': {
    code: 'undelivered-reply',
    fix: t`Check the target, its upper and lower case too, and the channel: "openclaw channels status --probe".`,
  },
  chatter: {
    code: 'idle-burn',
    fix: t`Send /stop in one of them. Lower session.agentToAgent.maxPingPongTurns, or take sessions_send from agents that need not forward.`,
  },
  heartbeat: {
    code: 'heartbeat-off-schedule',
    fix: t`Restart the gateway, and look for a job, a hook or a command that keeps waking this agent.`,
  },
};

export const incidents: StateCheck = ({ account, installation }) =>
  account.incidents.flatMap(({ kind, from, to, cause, error, sessionKeys, isAlarming }): Finding | [] => {
    const known = INCIDENTS[kind];
    if (!known || (kind === 'config' && !isAlarming)) return [];
    const when =
      to === undefined
        ? t`That began at ${utcMinute(from)}`
        : utcMinute(from) === utcMinute(to)
          ? t`That was at ${utcMinute(to)}`
          : t`That was from ${utcMinute(from)} to ${utcMinute(to)}`;
    const setting = kind === 'config' ? /^[\w.-]+(?=:)/.exec(error ?? '')?.[0] : undefined;
    return {
      code: known.code,
      severity: !isAlarming ? 'info' : kind === 'config' ? 'error' : 'warning',
      message: t`${cause} ${when}.`,
      fix: knownError({ error })?.advice ?? known.fix,
      at: from,
      subject: kind === 'crash' ? utcMinute(from) : errorKind(error ?? kind),
      ...(sessionKeys.length > 0 && { sessionKey: sessionKeys[0], sessionKeys }),
      ...(kind === 'lost-replies' && { file: account.records.file }),
      ...(kind === 'config' && (installation.config.locate(setting ?? '') ?? { file: installation.paths.configFile })),
    };
  });
