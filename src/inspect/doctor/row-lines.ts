import fs from 'node:fs';
import type { Finding } from '../../model/finding.ts';
import { breathe } from '../../model/time.ts';
import { fileVersion } from '../../storage/files.ts';
import type { Installation } from '../../storage/installation.ts';
import { readForward } from '../../storage/jsonl/line-reader.ts';

/** A busy store would otherwise be read once more after every write. */
const LARGEST_STORE_BYTES = 64 * 2 ** 20;
/** In a store that is indented as OpenClaw writes it. */
const ROW_START = /^ {2}(".*?"): /;

async function linesOfRows(store: string, keys: readonly string[], signal?: AbortSignal): Promise<Map<string, number>> {
  const wanted = new Map(keys.map((key) => [JSON.stringify(key), key]));
  const found = new Map<string, number>();
  if ((fs.statSync(store, { throwIfNoEntry: false })?.size ?? 0) > LARGEST_STORE_BYTES) return found;
  let line = 1;
  for (const { bytes } of readForward(store)) {
    const texts = bytes?.toString().split('\n') ?? ['', ''];
    for (const [index, text] of texts.entries()) {
      const key = text[2] === '"' ? wanted.get(ROW_START.exec(text)?.[1] ?? '') : undefined;
      if (key !== undefined) found.set(key, line + index);
    }
    if (found.size === wanted.size) break;
    line += texts.length - 1;
    await breathe(signal);
  }
  return found;
}

/** Gives findings about a row the line of sessions.json on which it starts. */
export class RowLines {
  private readonly known = new Map<string, { inputs: string; lines: Map<string, number> }>();

  async addTo(findings: Finding[], { sources }: Installation, signal?: AbortSignal): Promise<Finding[]> {
    for (const { location: store } of sources.filter(({ kind }) => kind === 'jsonl')) {
      const keys = findings.flatMap(({ file, sessionKey }) => (file === store && sessionKey) || []);
      const inputs = [fileVersion(store), ...keys].join();
      if (keys.length === 0 || this.known.get(store)?.inputs === inputs) continue;
      this.known.set(store, { inputs, lines: await linesOfRows(store, keys, signal) });
    }
    return findings.map((finding) => {
      const line = this.known.get(finding.file ?? '')?.lines.get(finding.sessionKey ?? '');
      return line === undefined ? finding : { ...finding, line };
    });
  }
}
