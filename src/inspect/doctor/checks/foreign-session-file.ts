import fs from 'node:fs';
import path from 'node:path';
import { inSlices } from '../../../model/collections.ts';
import { counted } from '../../../model/numbers.ts';
import type { Session } from '../../../model/session.ts';
import type { StateCheck } from '../check.ts';

export const foreignSessionFile: StateCheck = async ({ installation: { sessions, detection }, signal }) => {
  const foreign: Session[] = [];
  const isForeign = new Map<string, boolean>();
  for await (const some of inSlices(detection.owner === 'openclaw' ? sessions : [], signal)) {
    for (const session of some) {
      const { sessionFile: file } = session.row;
      if (!file?.endsWith('.jsonl')) continue;
      const directory = file.slice(0, Math.max(file.lastIndexOf('/'), file.lastIndexOf('\\')) + 1);
      if (!isForeign.has(directory))
        isForeign.set(directory, path.win32.isAbsolute(directory) && !fs.existsSync(directory));
      if (isForeign.get(directory)) foreign.push(session);
    }
  }
  return foreign.slice(0, 1).map(({ store: file }) => ({
    code: 'foreign-session-file',
    severity: 'info',
    message: `In ${counted(foreign.length, 'row')}, sessionFile names a directory that is not on this machine. clawscope looks beside the store; OpenClaw may not.`,
    fix: 'Nothing, for a copy that is only read. Before a gateway runs here, correct those paths.',
    file,
  }));
};
