import path from 'node:path';
import { inSlices } from '../../model/collections.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import type { Transcript } from '../../model/source.ts';
import { fileVersion } from '../../storage/files.ts';
import { type Installation, transcriptOf } from '../../storage/installation.ts';
import type { Survey } from '../checks/check.ts';
import { TRANSCRIPT_CHECKS } from '../checks/index.ts';
import { Scanner } from './scanner.ts';

/** What a copy from macOS leaves beside each file, and `<uuid>.<anything>.jsonl`. */
const SIDECAR = /^\.|-[0-9a-f]{12}\./;

/** The live transcripts that no readable row refers to. */
export async function findStrays(
  installation: Installation,
  directories: Survey['directories'],
  signal?: AbortSignal,
): Promise<Transcript[]> {
  const referenced = new Set<string>();
  // Every agent's rows count, since stores may share a directory.
  for (const listing of directories.size > 0 ? installation.inputs.listings : []) {
    for await (const sessions of inSlices(listing.sessions, signal)) {
      for (const session of sessions) referenced.add(transcriptOf(installation, session).file);
    }
  }
  const strays: Transcript[] = [];
  for (const [directory, names] of directories) {
    const files = installation.sources.find((source) => source.files?.directory === directory)?.files;
    for await (const some of inSlices(names, signal)) {
      for (const name of some) {
        const found = referenced.has(directory + path.sep + name) ? undefined : files?.transcriptNamed(name);
        if (found?.status === 'live' && !SIDECAR.test(found.sessionId)) strays.push(found);
      }
    }
  }
  return strays.sort((a, b) => (a.file < b.file ? -1 : 1));
}

/** By file: what was found in it, and how it looked then. */
export type StrayCache = Map<string, { version: string; findings: Finding[] }>;

async function examineStray(stray: Transcript, { installation, signal }: Survey): Promise<Finding[]> {
  // One that cannot be opened is still reported as an orphan.
  const digest = await new Scanner(stray, installation.profile).readAll(signal).catch(() => signal?.throwIfAborted());
  if (!digest) return [];
  return TRANSCRIPT_CHECKS.flatMap((check) => check({ installation, digest }) ?? []).map((finding) => ({
    ...finding,
    severity: 'info',
    fix: t`Nothing while no session refers to it. Mend it before you restore its row.`,
    file: stray.file,
    entryId: undefined,
  }));
}

/** Damage in transcripts without a row. It matters to whoever restores a lost store. */
export async function examineStrays(survey: Survey, cache: StrayCache): Promise<Finding[]> {
  const findings: Finding[] = [];
  for await (const some of inSlices(survey.strays, survey.signal)) {
    for (const stray of some) {
      const version = fileVersion(stray.file);
      const known = cache.get(stray.file);
      const found = known?.version === version ? known.findings : await examineStray(stray, survey);
      cache.set(stray.file, { version, findings: found });
      findings.push(...found);
    }
  }
  return findings;
}
