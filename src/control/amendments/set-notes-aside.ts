import type { Engine } from '../../engine/engine.ts';
import { noteFilesOf, setNotesAside } from '../../engine/memory/set-aside.ts';
import { SessionFiles } from '../../engine/sessions/session-files.ts';
import { t } from '../../model/language.ts';
import type { Target } from '../../model/session.ts';
import type { Prepared } from '../backend.ts';

export function notesAside({ host }: Engine, target: Target): Prepared {
  const files = new SessionFiles(host, target);
  const names = noteFilesOf(files);
  // There is no basis, and no "nothing to do": a turn that ends before this step may add a note.
  return {
    effects: [
      names.length > 0
        ? t`Its notes in ${names.join(', ')} move out of the workspace, where no model can read them.`
        : t`It has left no notes so far.`,
    ],
    async perform() {
      const folder = await setNotesAside(files);
      return folder
        ? { sessionKey: files.key, status: 'done', note: t`Its notes are in ${folder}.` }
        : { sessionKey: files.key, status: 'unchanged', note: t`It left no notes.` };
    },
  };
}
