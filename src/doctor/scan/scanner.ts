import { isUtf8 } from 'node:buffer';
import type { Entry, StoredLine } from '../../model/entry.ts';
import { isOfUnknownType, NEWER_LINE } from '../../model/newer.ts';
import type { Transcript } from '../../model/source.ts';
import { breathe } from '../../model/time.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { spotOfEntry } from '../../rules/turns/turn.ts';
import { NEWLINE } from '../../storage/files.ts';
import { oversizedLine } from '../../storage/lines.ts';
import { ConversationTracker } from './conversation.ts';
import { type Digest, tallied } from './digest.ts';
import { readBranchHistory } from './history.ts';
import { type Damage, isDamage, outlineAt, outlineOfLine } from './outline.ts';
import { TreeTracker } from './tree.ts';

/** Past this, reading from the start is no slower than holding what was added. */
const MOST_NEW_CHARS = 16_000_000;

/** Reads a transcript once from its start, and after that only what is appended. */
export class Scanner {
  private readonly tree: TreeTracker;
  private readonly conversation: ConversationTracker;
  private damaged: Digest['damaged'];
  private unread: Digest['unread'];
  private garbled: Digest['garbled'];
  private unknownType: Digest['unknownType'];
  private bytes = 0;
  private lineNumber = 0;
  private last = { text: '', line: 0 };
  private entryId?: string;
  /** How many of the unmet parents are known to be nowhere in the file. */
  private missingParents = 0;

  constructor(
    private readonly transcript: Transcript,
    private readonly profile: Profile,
  ) {
    this.tree = new TreeTracker(profile);
    this.conversation = new ConversationTracker(profile);
  }

  /** `onProgress` is given the bytes read so far. */
  async readAll(signal?: AbortSignal, onProgress?: (bytes: number) => void): Promise<Digest> {
    for await (const { bytes } of this.transcript.chunks()) {
      if (bytes) this.addChunk(bytes);
      else this.add({ damage: oversizedLine(++this.lineNumber).damage ?? '', isJson: true }, 0, false);
      this.bytes += bytes?.length ?? 0;
      onProgress?.(this.bytes);
      await breathe(signal);
    }
    return this.digest(signal);
  }

  /** Undefined when the transcript was rewritten, and has to be read again by a new scanner. */
  async readNew(signal?: AbortSignal): Promise<Digest | undefined> {
    const added = await this.linesAfterLast(signal);
    if (!added) return undefined;
    this.lineNumber = this.last.line;
    for (const { text, isGarbled } of added) {
      this.last = { text, line: ++this.lineNumber };
      const bytes = Buffer.byteLength(text);
      this.add(outlineOfLine(text), bytes, false, isGarbled);
      this.bytes += bytes + 1;
      await breathe();
    }
    const wasRepaired = this.damaged && (this.transcript.size() ?? 0) < this.bytes;
    return wasRepaired ? undefined : this.digest(signal);
  }

  private async linesAfterLast(signal?: AbortSignal): Promise<StoredLine[] | undefined> {
    const newestFirst: StoredLine[] = [];
    let chars = 0;
    for await (const batch of this.transcript.backward()) {
      for (const line of batch) {
        if (line.text === NEWER_LINE) return undefined;
        if (line.text === this.last.text) return newestFirst.reverse();
        // The very last line may still be growing, so a damaged one waits until another follows it.
        if (line.entry || chars > 0) newestFirst.push(line);
        chars += line.text.length + 1;
      }
      if (chars > MOST_NEW_CHARS) break;
      await breathe(signal);
    }
    return undefined;
  }

  private addChunk(bytes: Buffer): void {
    const isSound = isUtf8(bytes);
    let lastStart = 0;
    let lastEnd = 0;
    for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
      const newline = bytes.indexOf(NEWLINE, start);
      end = newline < 0 ? bytes.length : newline;
      const outline = outlineAt(bytes, start, end);
      this.lineNumber++;
      if (!outline) continue;
      lastStart = start;
      lastEnd = end;
      this.last.line = this.lineNumber;
      this.add(outline, end - start, newline < 0, !isSound && !isUtf8(bytes.subarray(start, end)));
    }
    if (lastEnd > 0) this.last.text = bytes.toString('utf8', lastStart, lastEnd).trim();
  }

  private add(outline: Entry | Damage, bytes: number, isUnfinished: boolean, isGarbled = false): void {
    if (isDamage(outline)) this.addDamage(outline, isUnfinished);
    else this.addEntry(outline, bytes, isGarbled);
  }

  private addEntry(entry: Entry, bytes: number, isGarbled: boolean): void {
    const spot = spotOfEntry(entry, this.lineNumber);
    if (isGarbled) this.garbled = tallied(this.garbled, spot);
    if (entry.type === 'message') this.entryId = entry.id;
    else if (isOfUnknownType(entry)) this.unknownType = tallied(this.unknownType, { ...spot, type: entry.type });
    this.conversation.add(entry, spot, bytes, this.tree.add(entry, spot));
  }

  /** A damaged line has no id, so the message before it is the place to look. */
  private addDamage({ damage, isJson }: Damage, isUnfinished: boolean): void {
    const found = { line: this.lineNumber, entryId: this.entryId, damage, isUnfinished };
    if (isJson) this.unread = tallied(this.unread, found);
    else this.damaged = tallied(this.damaged, found);
  }

  private async digest(signal?: AbortSignal): Promise<Digest> {
    const { tree } = this;
    if (!tree.remembersAll && tree.unmet.size > this.missingParents) await this.findFarParents(signal);
    this.missingParents = tree.unmet.size;
    // Behind a parent that is really missing, the model has no history either.
    if (tree.lacksHistory && this.missingParents === 0)
      tree.restoreHistory(await readBranchHistory(this.transcript, this.profile, signal));
    const bytes = this.bytes || this.transcript.size();
    return Object.assign(this.conversation.facts(), tree.faults(), {
      bytes,
      damaged: this.damaged,
      unread: this.unread,
      garbled: this.garbled,
      unknownType: this.unknownType,
    });
  }

  /** Only a line that holds a wanted id is parsed a second time. */
  private async findFarParents(signal?: AbortSignal): Promise<void> {
    const { unmet } = this.tree;
    const holdsWanted = (text: string): boolean =>
      [...text.matchAll(/"id": ?"([^"]*)"/g)].some(([, id = '']) => unmet.has(id));
    for await (const { bytes } of this.transcript.chunks()) {
      const lines = bytes && holdsWanted(bytes.toString('latin1')) ? bytes.toString().split('\n') : [];
      for (const line of lines.filter(holdsWanted)) {
        const entry = outlineOfLine(line.trim());
        if (!isDamage(entry)) unmet.delete(entry.id ?? '');
      }
      if (unmet.size === 0) return;
      await breathe(signal);
    }
  }
}
