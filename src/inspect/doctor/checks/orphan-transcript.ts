import path from 'node:path';
import { inSlices } from '../../../model/collections.ts';
import type { Finding } from '../../../model/finding.ts';
import { parseTranscriptName, transcriptPath } from '../../../storage/jsonl/names.ts';
import type { StateCheck } from '../check.ts';

export const orphanTranscript: StateCheck = async ({ installation: { inputs, problems }, directories, signal }) => {
  const referenced = new Set<string>();
  // Every agent's rows count, since stores may share a directory.
  for (const listing of directories.size > 0 ? inputs.listings : []) {
    for await (const sessions of inSlices(listing.sessions, signal)) {
      for (const { store, key, row } of sessions) referenced.add(transcriptPath(store, key, row));
    }
  }
  const findings: Finding[] = [];
  for (const [directory, names] of directories) {
    if (problems.some(({ file = '' }) => path.dirname(file) === directory)) continue;
    for await (const some of inSlices(names, signal)) {
      for (const name of some) {
        const file = directory + path.sep + name;
        const parsed = referenced.has(file) ? undefined : parseTranscriptName(name);
        if (parsed?.status !== 'live') continue;
        findings.push({
          code: 'orphan-transcript',
          severity: 'info',
          message: 'No session refers to this transcript, so the model no longer sees it.',
          fix: `Read it with "clawscope session history ${parsed.sessionId}". Move it away if it is not needed.`,
          file,
        });
      }
    }
  }
  return findings;
};
