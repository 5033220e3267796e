import { saveNew } from '../../../control/save.ts';
import { asOneText, type ExportFormat, exportOf, formatOf } from '../../../inspect/export/export.ts';
import { resolveTranscript } from '../../../inspect/sessions/resolve.ts';
import { BadInput } from '../../../model/errors.ts';
import { t } from '../../../model/language.ts';
import { line } from '../../../view/line.ts';
import { skippedLine } from '../../../view/search.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

interface Options {
  format?: ExportFormat;
  redact: boolean;
  output?: string;
}

export async function run(app: App, name: string, options: Options): Promise<Report | undefined> {
  const { output: file, format = formatOf(file), redact } = options;
  if (app.flags.json && !redact && file === undefined) {
    throw new BadInput('bad-usage', t`--json always masks secrets.`, t`Use --format jsonl, or add --output.`);
  }
  const installation = await app.installation();
  const { transcript } = await resolveTranscript(installation, name);
  const pieces = exportOf(transcript, installation.profile, {
    format,
    redact,
    onProgress: app.output.progress('exporting'),
    onSkipped: (message) => app.output.remark([skippedLine(message)]),
  });
  const facts = { sessionKey: transcript.sessionKey ?? null, sessionId: transcript.sessionId, format };
  if (file !== undefined) {
    await saveNew(file, pieces);
    return {
      json: { ...facts, file },
      lines: () => [line(t`Wrote ${file}${redact ? t`, with secrets masked` : ''}.`)],
    };
  }
  if (app.flags.json) return { json: { ...facts, text: await asOneText(pieces) }, lines: () => [] };
  for await (const piece of pieces) await app.output.raw(piece);
  return undefined;
}
