import type { Finding } from '../../model/finding.ts';
import type { Installation } from '../../storage/installation.ts';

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
