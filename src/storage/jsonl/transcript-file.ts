import fs from 'node:fs';
import type { StoredLine } from '../../model/entry.ts';
import { unlessMissing } from '../../model/paths.ts';
import type { Chunk, Transcript, Unsubscribe } from '../../model/source.ts';
import { readBackward, readForward } from '../line-reader.ts';
import { watchFiles } from '../watch.ts';

export class TranscriptFile implements Transcript {
  constructor(
    readonly file: string,
    readonly sessionId: string,
    readonly sessionKey?: string,
    readonly status: Transcript['status'] = 'live',
    readonly archivedAt?: number,
    readonly isInferred?: boolean,
  ) {}

  /** The same file, as a transcript of `key`. */
  ownedBy(key: string | undefined, isInferred?: boolean): TranscriptFile {
    return new TranscriptFile(this.file, this.sessionId, key, this.status, this.archivedAt, isInferred);
  }

  size(): number | undefined {
    return unlessMissing(() => fs.statSync(this.file).size);
  }

  changedAt(): number {
    return unlessMissing(() => fs.statSync(this.file).mtimeMs) ?? 0;
  }

  async *backward(before?: number): AsyncGenerator<StoredLine[]> {
    yield* readBackward(this.file, before);
  }

  async *chunks(): AsyncGenerator<Chunk> {
    yield* readForward(this.file);
  }

  watch(onChange: () => void): Unsubscribe {
    return watchFiles([this.file], onChange);
  }
}
