import { readingProblems } from '../../../inspect/sessions/summary.ts';
import { whyEmpty } from '../../../inspect/sessions/why-empty.ts';
import { Tracer } from '../../../inspect/trace/tracer.ts';
import { traceWho } from '../../../inspect/trace/who.ts';
import { BadInput, NotFound } from '../../../model/errors.ts';
import { isSettled } from '../../../model/fate.ts';
import { t } from '../../../model/language.ts';
import { parseDuration, parseTime } from '../../../model/time.ts';
import { traceLines } from '../../../view/trace.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

function sinceOf(written: string, now: number): number {
  const age = /[a-z]$/.test(written) ? parseDuration(written) : undefined;
  const since = age === undefined ? parseTime(written, now) : now - age;
  if (since !== undefined && !Number.isNaN(new Date(since).getTime())) return since;
  throw new BadInput(
    'bad-time',
    t`--since "${written}" is not a time.`,
    t`Use ISO (2026-03-16T09:10Z) or an age (12h, 7d).`,
  );
}

export async function run(app: App, who: string | undefined, options: { since: string }): Promise<Report> {
  const now = app.now();
  const since = sinceOf(options.since, now);
  const installation = await app.installation();
  if (!installation.hasState)
    throw new NotFound('no-state', t`There is nothing to trace.`, whyEmpty(installation) ?? '');
  const query = { since, now, activity: await app.activity(), onProgress: app.output.progress('tracing') };
  const account = await (who === undefined
    ? new Tracer().account(installation, query)
    : traceWho(installation, who, query));
  const fates = account.fates.filter((fate) => fate.at >= since || !isSettled(fate));
  const unreadable = readingProblems(installation).map(({ file, sessionKey, message }) => ({
    what: sessionKey ?? t`what is in ${file}`,
    why: message,
  }));
  const unchecked = [...unreadable, ...account.unchecked];
  return {
    json: {
      messages: fates.map(({ fault, error, isPending, replyId, ...message }) => message),
      incidents: account.incidents.map(({ error, isAlarming, ...incident }) => incident),
      unchecked,
    },
    lines: async (width) => traceLines({ ...account, fates, unchecked }, await app.titles(), now, width),
  };
}
