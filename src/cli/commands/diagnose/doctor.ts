import { coverageWithGateway, gatewayFindings, withGatewayFindings } from '../../../doctor/checks/gateway.ts';
import type { Coverage } from '../../../doctor/coverage.ts';
import { examineOnce, needsAttention, worstFirst } from '../../../doctor/doctor.ts';
import { resolveSession } from '../../../inspect/sessions/resolve.ts';
import { whyEmpty } from '../../../inspect/sessions/why-empty.ts';
import { EXIT, NotFound } from '../../../model/errors.ts';
import type { Finding } from '../../../model/finding.ts';
import { t } from '../../../model/language.ts';
import type { Session } from '../../../model/session.ts';
import type { Installation } from '../../../storage/installation.ts';
import { doctorLines } from '../../../view/doctor.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

/** The files and the gateway together. */
export async function examine(
  app: App,
  installation: Installation,
  session?: Session,
): Promise<Coverage & { findings: Finding[]; examined: number }> {
  const [examination, health] = await Promise.all([
    examineOnce(installation, app.now(), session, { onProgress: app.output.progress('examining') }),
    app.gatewayHealth(),
  ]);
  const findings = worstFirst(
    withGatewayFindings(gatewayFindings(installation, health, app.now()), examination.findings),
  );
  const { checked, unchecked } = coverageWithGateway(examination, health);
  const examined = session ? 1 : examination.sessionSenders.length;
  return { findings, examined, checked, unchecked };
}

export async function run(app: App, name: string | undefined): Promise<Report> {
  const installation = await app.installation();
  const note = whyEmpty(installation);
  if (!installation.hasState) throw new NotFound('no-state', t`There is nothing to examine.`, note ?? '');
  const session = name === undefined ? undefined : await resolveSession(installation, name);
  const { findings, examined, checked, unchecked } = await examine(app, installation, session);
  return {
    json: { findings, examined, checked, unchecked, note },
    lines: (width) => doctorLines({ findings, checked, unchecked }, note, width),
    exitCode: findings.some(needsAttention) ? EXIT.failed : EXIT.done,
  };
}
