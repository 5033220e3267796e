import fs from 'node:fs';
import path from 'node:path';
import type { Engine } from '../../engine/engine.ts';
import { noteFilesOf, setNotesAside } from '../../engine/memory/set-aside.ts';
import { SessionFiles } from '../../engine/session-files.ts';
import type { Amendment } from '../../model/cure.ts';
import { Refusal } from '../../model/errors.ts';
import { counted } from '../../model/numbers.ts';
import type { Target } from '../../model/session.ts';
import { MINUTE } from '../../model/time.ts';
import { fileVersion } from '../../storage/files.ts';
import { readLock } from '../../storage/locks.ts';
import { copyAside, setAside } from '../../storage/write/files.ts';
import { lockedBy, withLock } from '../../storage/write/lock.ts';
import { assertKnownFormat } from '../../storage/write/marker.ts';
import { lostRows, mendingOf, rebuildStore, restoreRows } from '../../storage/write/rebuild.ts';
import { changedMeanwhile, nothingToDo, type Prepared } from '../backend.ts';
import { prepareConfigEdit } from './configure.ts';
import { amendedSession, prepareRevision } from './revisions.ts';

/** A lock names its owner right after it is made. */
const UNSIGNED_MS = MINUTE;

const MODEL_OVERRIDE = `providerOverride modelOverride modelOverrideSource modelOverrideFallbackOriginProvider
  modelOverrideFallbackOriginModel fallbackNoticeSelectedModel fallbackNoticeActiveModel fallbackNoticeReason`.split(
  /\s+/,
);

function unlock({ host }: Engine, file: string): Prepared {
  const lock = readLock(file);
  if (!lock) return nothingToDo('The lock is gone.');
  if (lock.ownerAlive ?? Date.now() - lock.createdAt < UNSIGNED_MS) throw lockedBy(file.replace(/\.lock$/, ''), lock);
  const basis = fileVersion(file);
  return {
    effects: [
      `Its owner is gone, so ${path.basename(file)} is renamed. Say no if a gateway on another machine or in a container uses this directory.`,
    ],
    basis,
    perform: () =>
      withLock(file, () => {
        host.assertNoGateway();
        if (fileVersion(file) !== basis) throw changedMeanwhile(file);
        return { status: 'done', note: `The lock is now ${setAside(file)}.` };
      }),
  };
}

async function rebuild({ host }: Engine, store: string): Promise<Prepared> {
  const listed =
    (
      await host
        .installation()
        .sources.find(({ location }) => location === store)
        ?.list()
    )?.sessions ?? [];
  const mending = await mendingOf(store);
  const isSound = mending === undefined;
  const { rows, nameless } = mending ? { ...mending, rows: mending.made } : await lostRows(store, listed);
  const kept = Object.keys(mending?.kept ?? {}).length;
  const made = `${counted(rows.size, 'row')} made from the transcripts, without settings that only the store held`;
  if (rows.size + kept === 0 && (nameless > 0 || isSound)) {
    const message = `No transcript beside ${store} records the key of a session that it lacks.`;
    throw new Refusal('not-rebuildable', message, isSound ? 'Leave it as it is.' : 'Restore the store from a backup.');
  }
  return {
    effects: [
      ...(kept > 0 ? [`${counted(kept, 'row')} can be read, and ${kept > 1 ? 'are' : 'is'} kept whole.`] : []),
      ...(rows.size > 0 ? [`${made}: ${[...rows.keys()].slice(0, 5).join(', ')}${rows.size > 5 ? ', …' : '.'}`] : []),
      ...(nameless > 0 ? [`No row is made for ${counted(nameless, 'transcript')} whose key is recorded nowhere.`] : []),
      ...(fs.existsSync(store) ? ['The store as it is now stays beside the new one.'] : []),
    ],
    basis: fileVersion(store),
    async perform() {
      host.assertNoGateway();
      if (isSound) copyAside(store);
      await (isSound ? restoreRows(store, listed) : rebuildStore(store));
      return { status: 'done', note: `${counted(rows.size + kept, 'row')} restored.` };
    },
  };
}

async function unpinModel(engine: Engine, target: Target): Promise<Prepared> {
  const { files, row } = await amendedSession(engine, target);
  const session = { sessionKey: files.key, sessionId: row.sessionId };
  if (!row.modelOverride) return nothingToDo('The session has no model of its own.', session);
  return {
    effects: [`The session leaves ${row.modelOverride}, and the config chooses its model again.`],
    basis: row.modelOverride,
    async perform() {
      // The time stays, or an idle reset would be put off.
      await files.update(({ updatedAt }) => ({
        updatedAt,
        ...Object.fromEntries(MODEL_OVERRIDE.map((field) => [field, undefined])),
      }));
      return { ...session, status: 'done', note: "It is back on the config's model." };
    },
  };
}

function notesAside({ host }: Engine, target: Target): Prepared {
  const files = new SessionFiles(host, target);
  const names = noteFilesOf(files);
  // There is no basis, and no "nothing to do": a turn that ends before this step may add a note.
  return {
    effects: [
      names.length > 0
        ? `Its notes in ${names.join(', ')} move out of the workspace, where no model can read them.`
        : 'It has left no notes so far.',
    ],
    async perform() {
      const folder = await setNotesAside(files);
      return folder
        ? { sessionKey: files.key, status: 'done', note: `Its notes are in ${folder}.` }
        : { sessionKey: files.key, status: 'unchanged', note: 'It left no notes.' };
    },
  };
}

export async function prepareAmendment(engine: Engine, write: Amendment): Promise<Prepared> {
  const installation = engine.host.installation();
  assertKnownFormat(installation.paths.stateDir);
  switch (write.action) {
    case 'configure':
      return prepareConfigEdit(installation, write.changes);
    case 'unlock':
      return unlock(engine, write.file);
    case 'rebuild':
      return rebuild(engine, write.store);
    case 'unpin-model':
      return unpinModel(engine, write.target);
    case 'set-notes-aside':
      return notesAside(engine, write.target);
    default:
      return prepareRevision(engine, write);
  }
}
