import { type Grouping, readUsage, startOfLast } from '../../../inspect/usage.ts';
import type { Line } from '../../../view/line.ts';
import { usageSummary, usageTable } from '../../../view/usage.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

export async function run(app: App, { by, days }: { by: Grouping; days?: number }): Promise<Report> {
  const since = days === undefined ? undefined : startOfLast(days, app.now());
  const report = await readUsage(await app.installation(), since, { onProgress: app.output.progress('reading') });
  function lines(width: number): Line[] {
    const { heading, row } = usageTable(report, by, width);
    return [...(report[by].length > 0 ? [heading, ...report[by].map(row), []] : []), ...usageSummary(report, width)];
  }
  return { json: { by, rows: report[by], total: report.total, skipped: report.skipped, note: report.note }, lines };
}
