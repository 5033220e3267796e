import path from 'node:path';
import { fold } from '../../../model/lenient.ts';
import type { StoreFiles } from '../../../model/source.ts';
import { sourceOf } from '../../../storage/installation.ts';
import { type SessionCheck, whileStopped } from '../check.ts';

const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;

/** Beside an id of the usual shape, a name that holds none was chosen by someone. */
function namesAnother(name: string, sessionId: string, files: StoreFiles): boolean {
  if (UUID.test(sessionId)) return UUID.test(name) && !fold(name).includes(fold(sessionId));
  return fold(files.transcriptNamed(name)?.sessionId) !== fold(sessionId);
}

export const sessionFileMismatch: SessionCheck = ({ installation, session, file }) => {
  const { sessionId, sessionFile } = session.row;
  if (!sessionId || !sessionFile?.endsWith('.jsonl')) return undefined;
  const name = path.win32.basename(sessionFile);
  const { files } = sourceOf(installation, session);
  // A row that was moved into a database may keep a path that nothing reads.
  if (!files || !namesAnother(name, sessionId, files)) return undefined;
  if (path.basename(file) !== name) {
    return {
      code: 'session-file-mismatch',
      severity: 'info',
      message: `Its row still names ${name}, which is gone. Its transcript is ${path.basename(file)}.`,
      fix: 'Nothing is lost, and nothing needs doing.',
      file: session.store,
    };
  }
  return {
    code: 'session-file-mismatch',
    severity: 'warning',
    message: `Its id is ${sessionId}, but it still writes to ${name}: a reset stopped halfway, and the old history goes on.`,
    fix: `Reset it again. Or, ${whileStopped(installation).toLowerCase()}, remove sessionFile from its row.`,
    file: session.store,
  };
};
