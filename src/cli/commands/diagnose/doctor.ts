import { examineOnce, needsAttention } from '../../../inspect/doctor/doctor.ts';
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
  const session = name === undefined ? undefined : resolveSession(installation, name);
  const { findings, attendance, checked, unchecked } = await examineOnce(installation, app.now(), session, {
    onProgress: app.output.progress('examining'),
  });
  const examined = session ? 1 : attendance.length;
  return {
    json: { findings, examined, checked, unchecked, note },
    lines: (width) => doctorLines({ findings, checked, unchecked }, note, width),
    exitCode: findings.some(needsAttention) ? EXIT.failed : EXIT.done,
  };
}
