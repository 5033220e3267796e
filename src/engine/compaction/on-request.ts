import { asFailure } from '../../model/errors.ts';
import type { Outcome } from '../../model/inbox.ts';
import { t } from '../../model/language.ts';
import { connectionOf, type Host } from '../host.ts';
import { ModelContext } from '../turn/context.ts';
import { failedOutcome } from '../turn/outcome.ts';
import type { Run } from '../turn/run.ts';
import { Compactor, type Draft } from './compactor.ts';

/** `/compact`. */
export async function compactOnRequest(run: Run, host: Host): Promise<Outcome> {
  const { files, turn, signal } = run;
  const [row, [item]] = [await files.row(), turn.items];
  const { sessionId } = row;
  const compactor = new Compactor(new ModelContext(files, row, connectionOf(host, files, row)), item, signal);
  if (await compactor.recover(await run.begin(row))) return { status: 'done', sessionId, note: t`Compacted.` };
  let draft: Draft | undefined;
  try {
    draft = await compactor.draft('manual');
  } catch (error) {
    if (signal.aborted)
      return { status: 'aborted', sessionId, note: t`The compaction was aborted, and nothing was changed.` };
    const failure = asFailure(error);
    files.log('compaction.failed', item, { level: 'error', message: failure.message });
    return failedOutcome(failure, t`Nothing was changed.`);
  }
  if (!draft)
    return { status: 'unchanged', sessionId, note: t`Nothing to compact: there are no older turns to summarise.` };
  await compactor.commit(draft);
  return { status: 'done', sessionId, note: compactor.note };
}
