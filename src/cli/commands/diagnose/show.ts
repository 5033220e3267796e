import { bearsOn } from '../../../doctor/doctor.ts';
import { describeSession } from '../../../inspect/describe/describe.ts';
import { resolveSession } from '../../../inspect/sessions/resolve.ts';
import { t } from '../../../model/language.ts';
import { describeLines, doctorSection } from '../../../view/describe.ts';
import { type Line, textLines } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { examine } from './doctor.ts';

const MOST_ROWS = 40;
/** The doctor reads a transcript whole, and this command should answer at once. */
const MOST_EXAMINED_BYTES = 32 * 2 ** 20;

export async function run(app: App, name: string): Promise<Report> {
  const installation = await app.installation();
  const now = app.now();
  const session = await resolveSession(installation, name);
  const description = await describeSession(installation, session, await app.activity(), now);
  const isExamined = (description.transcript.bytes ?? 0) <= MOST_EXAMINED_BYTES;
  const findings = isExamined
    ? (await examine(app, installation, session)).findings.filter((finding) => bearsOn(finding, session))
    : undefined;

  const reset = description.timeline.find(({ kind }) => kind === 'reset');
  const elsewhere = description.timeline.find(({ sessionKey }) => sessionKey);
  const hints = [
    elsewhere && t`Read the other session: clawscope session history ${elsewhere.sessionKey}`,
    reset &&
      (reset.archivedId
        ? t`Read an earlier transcript: clawscope session history ${reset.archivedId.slice(0, 8)}`
        : t`What came before the reset is in the same transcript: clawscope session history ${session.key}`),
    !isExamined && t`The transcript is too long to examine here: clawscope doctor ${session.key}`,
  ].filter(Boolean);
  const lines = (width: number): Line[] => [
    ...describeLines(description, installation.config, now, { width, height: MOST_ROWS }),
    ...doctorSection(findings ?? [], width),
    ...(hints.length > 0 ? textLines(`\n${hints.join('\n')}`, 'faint') : []),
  ];
  return { json: { ...description, findings }, lines };
}
