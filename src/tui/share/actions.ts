import path from 'node:path';
import { expandHome } from '../../config/discovery.ts';
import { forkSession } from '../../control/fork.ts';
import { saveNew } from '../../control/save.ts';
import { exportOf, formatOf } from '../../inspect/export/export.ts';
import type { Session } from '../../model/session.ts';
import { requireFiles, transcriptOf } from '../../storage/installation.ts';
import { forkLines } from '../../view/fork.ts';
import { shortKey } from '../../view/format.ts';
import { type Line, line } from '../../view/line.ts';
import { skippedLine } from '../../view/search.ts';
import type { PromptOptions } from '../input/prompt.ts';
import { whyNoSession } from '../sessions/pane.ts';
import type { Action, Shell } from '../shell/pane.ts';
import { openTask } from './task.ts';

/** A key holds whatever a chat called itself, so a file is named after its plain parts only. */
const fileNameFor = ({ key }: Session): string =>
  shortKey(key)
    .replace(/[^\p{L}\p{N}]+/gu, '-')
    .slice(0, 60);

async function askForPath(shell: Shell, options: PromptOptions): Promise<string | undefined> {
  const typed = (await shell.prompt(options))?.trim();
  return typed ? path.resolve(expandHome(typed, shell.installation.paths.home)) : undefined;
}

async function exportSession(shell: Shell): Promise<void> {
  const { session, installation } = shell;
  if (!session) return;
  const label = `export ${shortKey(session.key)} to`;
  const file = await askForPath(shell, { label, initial: `${fileNameFor(session)}.md`, help: 'a new .md or .jsonl' });
  if (!file) return;
  openTask(shell, 'Export', async (job) => {
    const skipped: Line[] = [];
    const onSkipped = (message: string): void => void skipped.push(skippedLine(message));
    const options = { ...job, format: formatOf(file), redact: true, onSkipped };
    await saveNew(file, exportOf(transcriptOf(installation, session), installation.profile, options));
    return [line(`Wrote ${file}, with secrets masked.`), ...skipped];
  });
}

async function fork(shell: Shell): Promise<void> {
  const { session, installation, pickedTurn: upTo } = shell;
  if (!session) return;
  requireFiles(installation);
  const label = `fork ${shortKey(session.key)} ${upTo ? 'at the picked turn ' : ''}into`;
  const directory = await askForPath(shell, {
    label,
    initial: `${fileNameFor(session)}-sandbox`,
    help: 'a new directory',
  });
  if (!directory) return;
  openTask(shell, 'Fork', async (job) => forkLines(await forkSession(installation, { session, upTo }, directory, job)));
}

export const SHARE_ACTIONS: readonly Action<Shell>[] = [
  {
    id: 'export',
    keys: ['E'],
    label: 'Export the session to a file',
    disabledReason: whyNoSession,
    run: exportSession,
  },
  { id: 'fork', keys: ['F'], label: 'Fork the session into a sandbox', disabledReason: whyNoSession, run: fork },
];
