import { explainDay, parseDay } from '../../../inspect/usage/causes.ts';
import { type Grouping, readUsage, startOfLast } from '../../../inspect/usage/usage.ts';
import type { Line } from '../../../view/line.ts';
import { usageSummary, usageTable } from '../../../view/usage.ts';
import { causeLines, reasonOf } from '../../../view/usage-causes.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

interface Options {
  by: Grouping;
  days?: number;
  why?: string | true;
}

async function reportCauses(app: App, day: string | true): Promise<Report> {
  const wanted = day === true ? undefined : parseDay(day, app.now());
  const job = { onProgress: app.output.progress('reading') };
  const explained = await explainDay(await app.installation(), wanted, app.now(), job);
  const causes = explained.causes.map(({ factors, ...cause }) => ({
    ...cause,
    reasons: factors.map(reasonOf),
    factors,
  }));
  const titles = await app.titles();
  return { json: { ...explained, causes }, lines: (width) => causeLines(explained, titles, width) };
}

export async function run(app: App, { by, days, why }: Options): Promise<Report> {
  if (why !== undefined) return reportCauses(app, why);
  const since = days === undefined ? undefined : startOfLast(days, app.now());
  const report = await readUsage(await app.installation(), {
    since,
    groupings: [by, 'model'],
    onProgress: app.output.progress('reading'),
  });
  const titles = await app.titles();
  function lines(width: number): Line[] {
    const { heading, row } = usageTable(report, by, titles, width);
    return [...(report[by].length > 0 ? [heading, ...report[by].map(row), []] : []), ...usageSummary(report, width)];
  }
  return {
    json: {
      by,
      rows: report[by],
      total: report.total,
      skipped: report.skipped,
      uncounted: report.uncounted,
      note: report.note,
    },
    lines,
  };
}
