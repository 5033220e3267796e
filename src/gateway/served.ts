import { asFailure, Refusal } from '../model/errors.ts';
import type { Unchecked } from '../model/finding.ts';
import { t } from '../model/language.ts';
import { counted, sumOf } from '../model/numbers.ts';
import { jobIn, jobRunIn } from '../model/record-shapes.ts';
import { noRecords, type Records } from '../model/records.ts';
import type { Served, ServedSum } from '../model/served.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { TOKEN_KINDS } from '../rules/turns/calls.ts';
import type { GatewayClient } from './client.ts';
import { unlessUnknown } from './errors.ts';
import type { Answer } from './protocol.ts';

const MOST_SESSIONS = 100_000;
const MOST_MATCHES = 25;
const LOG_END = { limit: 5000, maxBytes: 1_000_000 };
const PAGE_ROWS = 200;
const ADDING_UP = { tries: 20, pauseMs: SECOND };

/** The gateway splits a day's tokens by kind, or by model, but not by both. So each model gets its share of each kind. */
function sumsOf({ key: sessionKey, usage }: Answer<'sessions.usage'>['sessions'][number]): ServedSum[] {
  const models = usage?.dailyModelUsage.filter(({ tokens }) => tokens > 0) ?? [];
  return models.map(({ date, provider, model, tokens, cost, count }) => {
    const day = usage?.dailyBreakdown.find((one) => one.date === date);
    const share = tokens / sumOf(models, (one) => (one.date === date ? one.tokens : 0));
    const kinds = Object.fromEntries(TOKEN_KINDS.map((kind) => [kind, Math.round((day?.[kind] ?? 0) * share)]));
    const time = new Date(`${date}T12:00`).getTime();
    const message = { role: 'assistant', provider, model, timestamp: time, usage: { ...kinds, cost: { total: cost } } };
    return { sessionKey, time, count, message };
  });
}

const tooOld = (what: string): never => {
  throw new Refusal('needs-files', t`This gateway does not serve ${what}.`, t`Run clawscope on the gateway's machine.`);
};

/** A gateway's own calls, in place of its files. */
export class GatewayAnswers implements Served {
  constructor(
    private readonly client: GatewayClient,
    private readonly location: string,
  ) {}

  async usage(signal?: AbortSignal): ReturnType<Served['usage']> {
    const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
    const offset = -new Date().getTimezoneOffset();
    const utcOffset = `UTC${offset < 0 ? '-' : '+'}${Math.floor(Math.abs(offset) / 60)}:${`${Math.abs(offset) % 60}`.padStart(2, '0')}`;
    const zone = this.client.rules.knowsTimeZones ? { timeZone } : { utcOffset };
    const params = { limit: MOST_SESSIONS, range: 'all', agentScope: 'all', mode: 'specific', ...zone };
    for (let tries = 1; ; tries++) {
      const answer = await this.client.look('sessions.usage', params, MINUTE).catch(unlessUnknown);
      const isComplete = (answer?.cacheStatus?.status ?? 'fresh') === 'fresh';
      if (isComplete || tries === ADDING_UP.tries)
        return { sums: (answer ?? tooOld('usage')).sessions.flatMap(sumsOf), isComplete };
      await this.client.pause(ADDING_UP.pauseMs);
      signal?.throwIfAborted();
    }
  }

  async search(query: string, agentId?: string): ReturnType<Served['search']> {
    const scope = { includeGlobal: true, includeUnknown: true, agentId };
    const answer = await this.client
      .look('sessions.search', { query, scope, limit: MOST_MATCHES }, MINUTE)
      .catch(unlessUnknown);
    return { matches: (answer ?? tooOld(t`a search`)).results, hasMore: answer?.truncated === true };
  }

  async log(cursor?: number): ReturnType<Served['log']> {
    const answer = await this.client.look('logs.tail', { ...LOG_END, cursor }, MINUTE);
    return { lines: answer.lines, cursor: answer.cursor, isCut: answer.truncated === true };
  }

  async records(since: number): Promise<Records> {
    const unread: Unchecked[] = [
      {
        what: t`messages that reached no session, and pairing requests`,
        why: t`The gateway's API does not serve its inbox.`,
      },
    ];
    const ask = <M extends 'cron.list' | 'cron.runs' | 'audit.list' | 'health'>(
      method: M,
      params: object,
      what: string,
    ): Promise<Answer<M> | undefined> =>
      this.client
        .look(method, params, MINUTE)
        .catch((error) => void unread.push({ what, why: asFailure(error).message }));
    const [jobs, runs, audit, health] = await Promise.all([
      ask('cron.list', { includeDisabled: true, limit: PAGE_ROWS }, t`cron jobs`),
      ask('cron.runs', { scope: 'all', limit: PAGE_ROWS }, t`the runs of cron jobs`),
      ask(
        'audit.list',
        { kind: 'agent_run', after: Math.max(0, Math.floor(since)), limit: PAGE_ROWS },
        t`how runs ended`,
      ),
      ask('health', {}, t`the queue of replies`),
    ]);
    if (jobs?.hasMore) unread.push({ what: t`some cron jobs`, why: t`Only the first ${PAGE_ROWS} are read.` });
    const givenUp = sumOf(health?.deliveryQueues?.failed ?? [], ({ queueName, count }) =>
      queueName.startsWith('outbound') ? count : 0,
    );
    if (givenUp > 0)
      unread.push({
        what: t`whose ${counted(givenUp, 'reply', 'replies')} the gateway gave up on`,
        why: t`Its health only counts them.`,
      });
    const runsOf = (id: string): ReturnType<typeof jobRunIn>[] =>
      runs?.entries.filter(({ jobId }) => jobId === id).map(jobRunIn) ?? [];
    return {
      ...noRecords(this.location),
      unread,
      jobs: jobs?.jobs.flatMap((job) => jobIn(job, (id) => runsOf(id).flat())) ?? [],
      runEnds: (audit?.events ?? [])
        .toReversed()
        .flatMap(({ action, status, sessionKey, occurredAt: at }) =>
          action === 'agent.run.finished' && status !== 'succeeded' ? { sessionKey, at, status } : [],
        ),
    };
  }
}
