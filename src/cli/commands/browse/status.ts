import { sessionRow, summariseAll } from '../../../inspect/sessions/summary.ts';
import { readInstalled, readStatus } from '../../../inspect/status/status.ts';
import { EXIT } from '../../../model/errors.ts';
import { findingLines } from '../../../view/findings.ts';
import { healthLine } from '../../../view/health.ts';
import type { Line } from '../../../view/line.ts';
import { sessionTable } from '../../../view/sessions.ts';
import { statusLines } from '../../../view/status.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

export async function run(app: App, options: { sessions?: boolean; deep?: boolean }): Promise<Report> {
  const [activity, gateway] = await Promise.all([app.activity(), app.gatewayHealth()]);
  const [installation, access, now] = [await app.installation(), (await app.controller()).access(), app.now()];
  const status = { ...readStatus(installation, activity, now), ...(await readInstalled(installation, gateway)) };
  const sessions = options.sessions ? summariseAll(installation, now, activity) : undefined;
  const doctor = options.deep ? await (await import('../diagnose/doctor.ts')).run(app, undefined) : undefined;

  async function lines(width: number): Promise<Line[]> {
    const rows = sessions
      ? installation.sessions.map((session) => sessionRow(installation, session, now, activity))
      : [];
    const sections = [
      statusLines(status, access, width, gateway && healthLine({ gateway }, now, Infinity)),
      rows.length > 0 ? sessionTable(rows, now, width) : [],
      (await doctor?.lines(width)) ?? status.problems.flatMap((problem) => findingLines(problem, width)),
    ];
    return sections
      .filter(({ length }) => length > 0)
      .flatMap((section, index) => (index > 0 ? [[], ...section] : section));
  }
  const writesDetail = access.via === 'none' ? access.reason : access.route;
  return {
    json: { ...doctor?.json, ...status, writes: access.via, writesDetail, gateway, sessions },
    lines,
    exitCode: doctor?.exitCode ?? EXIT.done,
  };
}
