import fs from 'node:fs';
import path from 'node:path';
import { missingStore } from '../../../storage/installation.ts';
import type { StateCheck } from '../check.ts';

export const orphanTranscript: StateCheck = ({ installation: { problems }, strays }) => {
  // Where a store or a row cannot be read, it may well refer to the file.
  const inDoubt = new Set(
    problems.filter(({ severity }) => severity === 'error').map(({ file = '' }) => path.dirname(file)),
  );
  return strays
    .filter(({ file }) => !inDoubt.has(path.dirname(file)))
    .map(({ file, sessionId }) => ({
      code: 'orphan-transcript',
      severity: 'info',
      message: 'No session refers to this transcript, so the model no longer sees it.',
      fix: `Read it with "clawscope session history ${sessionId}". Move it away if it is not needed.`,
      file,
    }));
};

export const lostStore: StateCheck = ({ installation: { sources, problems }, strays }) =>
  sources
    .filter(
      ({ files, location }) => files && !fs.existsSync(location) && !problems.some(({ file }) => file === location),
    )
    .filter(({ files }) => strays.some(({ file }) => path.dirname(file) === files?.directory))
    .map(({ location }) => missingStore(location, `${location} is missing, though there are transcripts beside it.`));
