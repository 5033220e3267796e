import path from 'node:path';
import { expandHome } from '../../config/discovery.ts';
import { forkSession } from '../../control/fork.ts';
import { saveNew } from '../../control/save.ts';
import { exportOf, formatOf } from '../../inspect/export/export.ts';
import { t } from '../../model/language.ts';
import type { Session } from '../../model/session.ts';
import { transcriptOf } from '../../storage/installation.ts';
import { forkLines } from '../../view/fork.ts';
import { shortKey } from '../../view/format.ts';
import { type Line, line } from '../../view/line.ts';
import { skippedLine } from '../../view/search.ts';
import { taskPage } from '../components/task-page.tsx';
import type { PromptOptions } from '../dialogs/types.ts';
import type { Action } from '../keys/keymap.ts';
import type { Shell } from '../shell/contexts.ts';
import { type AppScope, whyNoSession } from '../shell/definitions.ts';

/** A key holds whatever a chat called itself, so a file is named after its plain parts only. */
const fileNameFor = ({ key }: Session): string =>
  shortKey(key)
    .replace(/[^\p{L}\p{N}]+/gu, '-')
    .slice(0, 60);

async function askForPath(shell: Shell, options: PromptOptions): Promise<string | undefined> {
  const typed = (await shell.prompt(options))?.trim();
  return typed ? path.resolve(expandHome(typed, shell.catalog.installation.paths.home)) : undefined;
}

async function exportSession({ shell, session, installation }: AppScope): Promise<void> {
  if (!session) return;
  const label = t`export ${shortKey(session.key)} to`;
  const file = await askForPath(shell, { label, initial: `${fileNameFor(session)}.md`, help: t`a new .md or .jsonl` });
  if (!file) return;
  shell.open(
    taskPage(t`Export`, async (job) => {
      const skipped: Line[] = [];
      const onSkipped = (message: string): void => void skipped.push(skippedLine(message));
      const options = { ...job, format: formatOf(file), redact: true, onSkipped };
      await saveNew(file, exportOf(transcriptOf(installation, session), installation.profile, options));
      return [line(t`Wrote ${file}, with secrets masked.`), ...skipped];
    }),
  );
}

async function fork({ shell, session, installation, navigation }: AppScope): Promise<void> {
  const upTo = navigation.selection.pickedTurn;
  if (!session) return;
  const label = t`fork ${shortKey(session.key)} ${upTo ? t`at the picked turn ` : ''}into`;
  const directory = await askForPath(shell, {
    label,
    initial: `${fileNameFor(session)}-sandbox`,
    help: t`a new directory`,
  });
  if (!directory) return;
  shell.open(
    taskPage(t`Fork`, async (job) => forkLines(await forkSession(installation, { session, upTo }, directory, job))),
  );
}

export const SHARE_ACTIONS: readonly Action<AppScope>[] = [
  {
    id: 'export',
    keys: [],
    label: t`Export the session to a file`,
    disabledReason: whyNoSession,
    run: exportSession,
  },
  { id: 'fork', keys: [], label: t`Fork the session into a sandbox`, disabledReason: whyNoSession, run: fork },
];
