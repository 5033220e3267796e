import { describeSession } from '../../../inspect/describe/describe.ts';
import { resolveSession } from '../../../inspect/resolve.ts';
import { describeLines } from '../../../view/describe.ts';
import { textLines } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

const MOST_ROWS = 40;

export async function run(app: App, name: string): Promise<Report> {
  const installation = await app.installation();
  const now = app.now();
  const description = await describeSession(
    installation,
    await resolveSession(installation, name),
    await app.activity(),
    now,
  );
  const archive = description.timeline.find(({ archivedId }) => archivedId)?.archivedId?.slice(0, 8);
  const hint = archive ? textLines(`\nRead an earlier transcript: clawscope session history ${archive}`, 'faint') : [];
  return {
    json: description,
    lines: (width) => [...describeLines(description, installation.config, now, { width, height: MOST_ROWS }), ...hint],
  };
}
