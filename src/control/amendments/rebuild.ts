import fs from 'node:fs';
import type { Engine } from '../../engine/engine.ts';
import { Refusal } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { counted, listed } from '../../model/numbers.ts';
import { fileVersion } from '../../storage/files.ts';
import { copyAside } from '../../storage/write/files.ts';
import { lostRows, mendingOf, rebuildStore, restoreRows } from '../../storage/write/rebuild.ts';
import type { Prepared } from '../backend.ts';

export async function rebuild({ host }: Engine, store: string): Promise<Prepared> {
  const source = host.installation().sources.find(({ location }) => location === store);
  const sessions = (await source?.list())?.sessions ?? [];
  const mending = await mendingOf(store);
  const isSound = mending === undefined;
  const { rows, nameless } = mending ? { ...mending, rows: mending.made } : await lostRows(store, sessions);
  const kept = Object.keys(mending?.kept ?? {}).length;
  const made = t`${counted(rows.size, 'row')} made from the transcripts, without settings that only the store held`;
  if (rows.size + kept === 0 && (nameless > 0 || isSound)) {
    const message = t`No transcript beside ${store} records the key of a session that it lacks.`;
    throw new Refusal(
      'not-rebuildable',
      message,
      isSound ? t`Leave it as it is.` : t`Restore the store from a backup.`,
    );
  }
  return {
    effects: [
      ...(kept > 0
        ? [
            kept > 1
              ? t`${counted(kept, 'row')} can be read, and are kept whole.`
              : t`1 row can be read, and is kept whole.`,
          ]
        : []),
      ...(rows.size > 0 ? [t`${made}: ${listed([...rows.keys()], 5)}.`] : []),
      ...(nameless > 0
        ? [t`No row is made for ${counted(nameless, 'transcript')} whose key is recorded nowhere.`]
        : []),
      ...(fs.existsSync(store) ? [t`The store as it is now stays beside the new one.`] : []),
    ],
    basis: fileVersion(store),
    async perform() {
      host.assertNoGateway();
      if (isSound) copyAside(store);
      await (isSound ? restoreRows(store, sessions) : rebuildStore(store));
      return { status: 'done', note: t`${counted(rows.size + kept, 'row')} restored.` };
    },
  };
}
