import path from 'node:path';
import { fold } from '../../../model/lenient.ts';
import { type SessionCheck, whileStopped } from '../check.ts';

export const sessionFileMismatch: SessionCheck = ({ installation, session: { row, store } }) => {
  const name = path.win32.basename(row.sessionFile ?? '');
  if (!name.endsWith('.jsonl') || fold(name).includes(fold(row.sessionId))) return undefined;
  return {
    code: 'session-file-mismatch',
    severity: 'warning',
    message: `Its id is ${row.sessionId}, but it still writes to ${name}: a reset stopped halfway, and the old history goes on.`,
    fix: `Reset it again. Or, ${whileStopped(installation).toLowerCase()}, remove sessionFile from its row.`,
    file: store,
  };
};
