import { examineOnce, needsAttention, worstFirst } from '../../../inspect/doctor/doctor.ts';
import { coverageWithGateway, gatewayFindings } from '../../../inspect/doctor/gateway.ts';
import { resolveSession } from '../../../inspect/resolve.ts';
import { whyEmpty } from '../../../inspect/why-empty.ts';
import { EXIT, NotFound } from '../../../model/errors.ts';
import { doctorLines } from '../../../view/doctor.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

export async function run(app: App, name: string | undefined): Promise<Report> {
  const installation = await app.installation();
  const note = whyEmpty(installation);
  if (!installation.hasState) throw new NotFound('no-state', 'There is nothing to examine.', note ?? '');
  const session = name === undefined ? undefined : await resolveSession(installation, name);
  const [examination, health] = await Promise.all([
    examineOnce(installation, app.now(), session, { onProgress: app.output.progress('examining') }),
    app.gatewayHealth(),
  ]);
  const findings = worstFirst([...gatewayFindings(installation, health, app.now()), ...examination.findings]);
  const { checked, unchecked } = coverageWithGateway(examination, health);
  const examined = session ? 1 : examination.attendance.length;
  return {
    json: { findings, examined, checked, unchecked, note },
    lines: (width) => doctorLines({ findings, checked, unchecked }, note, width),
    exitCode: findings.some(needsAttention) ? EXIT.failed : EXIT.done,
  };
}
