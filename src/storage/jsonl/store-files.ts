import fs from 'node:fs';
import path from 'node:path';
import type { Finding } from '../../model/finding.ts';
import type { StoreFiles } from '../../model/source.ts';
import { fileVersion } from '../files.ts';
import { parseTranscriptName } from './names.ts';
import { linesOfRows } from './store-layout.ts';
import { storeProblem, verifyStore } from './store-reader.ts';
import { TranscriptFile } from './transcript-file.ts';

/** A busy store would otherwise be read once more after every write. */
const LARGEST_NUMBERED_STORE = 64 * 2 ** 20;

export class JsonlFiles implements StoreFiles {
  readonly directory: string;
  private numbered?: { inputs: string; lines: Map<string, number> };

  constructor(private readonly store: string) {
    this.directory = path.dirname(store);
  }

  transcriptNamed(name: string): TranscriptFile | undefined {
    const parsed = parseTranscriptName(name);
    const file = this.directory + path.sep + name;
    return parsed && new TranscriptFile(file, parsed.sessionId, undefined, parsed.status, parsed.archivedAt);
  }

  verify(): Promise<Finding | undefined> {
    return verifyStore(this.store).then(
      () => undefined,
      (error) => storeProblem(error, this.store),
    );
  }

  async linesOfRows(keys: readonly string[], signal?: AbortSignal): Promise<Map<string, number>> {
    const inputs = [fileVersion(this.store), ...keys].join();
    if (this.numbered?.inputs !== inputs) {
      const isLarge = (fs.statSync(this.store, { throwIfNoEntry: false })?.size ?? 0) > LARGEST_NUMBERED_STORE;
      this.numbered = { inputs, lines: isLarge ? new Map() : await linesOfRows(this.store, keys, signal) };
    }
    return this.numbered.lines;
  }
}
