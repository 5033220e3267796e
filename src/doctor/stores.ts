import fs from 'node:fs';
import { chosenSources } from '../inspect/sessions/why-empty.ts';
import type { Finding } from '../model/finding.ts';
import { fileVersion } from '../storage/files.ts';
import type { Installation } from '../storage/installation.ts';

const directoriesOf = (installation: Installation): string[] => [
  ...new Set(chosenSources(installation).flatMap(({ files }) => files?.directory ?? [])),
];

/** Changes when a file appears in, or leaves, a directory that holds a store. */
export const directoriesVersion = (installation: Installation): string =>
  directoriesOf(installation).map(fileVersion).join();

/** A directory that cannot be listed has no names here: its store's problem is reported. */
export async function listDirectories(installation: Installation): Promise<Map<string, string[]>> {
  const listed = directoriesOf(installation).map(
    async (directory) => [directory, await fs.promises.readdir(directory).catch(() => [])] as const,
  );
  return new Map(await Promise.all(listed));
}

/**
 * Listing a store skips the bulk of each row. OpenClaw does not, and takes a store that fails anywhere for empty.
 * Parsing it all after every write would be too dear, so stores in `sound` are passed over, and sound ones added.
 */
export async function verifyStores(installation: Installation, sound: Set<string>): Promise<Finding[]> {
  const problems: Finding[] = [];
  for (const { location, files } of chosenSources(installation)) {
    const isReported = installation.problems.some(({ file, sessionKey }) => file === location && !sessionKey);
    if (!files || isReported || sound.has(location)) continue;
    const problem = await files.verify();
    if (problem) problems.push(problem);
    else sound.add(location);
  }
  return problems;
}

/** Gives findings about a row the line of its store on which it starts. */
export async function withRowLines(
  findings: Finding[],
  { sources }: Installation,
  signal?: AbortSignal,
): Promise<Finding[]> {
  const lines = new Map<string | undefined, Map<string, number>>();
  for (const { location, files } of sources) {
    const keys = findings.flatMap(({ file, sessionKey }) => (file === location && sessionKey) || []);
    if (files && keys.length > 0) lines.set(location, await files.linesOfRows(keys, signal));
  }
  return findings.map((finding) => {
    const line = lines.get(finding.file)?.get(finding.sessionKey ?? '');
    return line === undefined ? finding : { ...finding, line };
  });
}
