import { readMessages } from '../../../inspect/context/message-file.ts';
import { pruneAlone } from '../../../inspect/context/prune-alone.ts';
import { BadInput } from '../../../model/errors.ts';
import { t } from '../../../model/language.ts';
import { parseDuration } from '../../../model/time.ts';
import { prunedLines } from '../../../view/context/pruned.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

interface Options {
  window: number;
  idle?: string;
}

function idleMsOf(idle: string | undefined): number | undefined {
  if (idle === 'never') return undefined;
  const ms = idle === undefined ? Infinity : parseDuration(idle, 1);
  if (ms !== undefined) return ms;
  throw new BadInput('bad-usage', t`--idle "${idle}" is not a time span.`, t`Use milliseconds, 10m, or never.`);
}

export async function run(app: App, file: string, { window, idle }: Options): Promise<Report> {
  const idleMs = idleMsOf(idle);
  const [installation, stored] = await Promise.all([app.installation(), readMessages(file, app.terminal.stdin)]);
  const pruned = pruneAlone(installation, stored, { window, idleMs });
  return { json: pruned, lines: (width) => prunedLines(pruned, width) };
}
