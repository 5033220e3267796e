import { type Entry, entryTime, storedTime } from '../../model/entry.ts';
import { type Message, textOf } from '../../model/message.ts';
import type { Transcript } from '../../model/source.ts';
import { isModelReply } from './calls.ts';

/** A session key, or the id of a transcript that no key is known for. */
export const ownerOf = ({ sessionKey, sessionId }: Transcript): string => sessionKey ?? sessionId;

/** Stands for any owner. */
const COPIED = '';

/** `content` is what the caller counts of it, in case an id and a time were given out twice. */
const nameOf = (entry: Entry, content: string): string =>
  `${entry.message?.responseId ?? entry.id} ${entryTime(entry)} ${content}`;

/** Some servers give every reply the same id, so the time has to agree too. */
export const isSameCall = (a: Message, b: Message): boolean =>
  a.responseId !== undefined && a.responseId === b.responseId && a.timestamp === b.timestamp;

export const isMirror = ({ message }: Entry): boolean => message?.model === 'delivery-mirror';

/** A gateway stores a reply once more when it sent something else beside it, such as the notice of a fallback. */
export const mirrors = (mirror: Entry, { message }: Entry): boolean =>
  isModelReply(message) && textOf(message?.content).trim() === textOf(mirror.message?.content).trim();

/**
 * Tells the entries that forks, repairs, backups and a gateway's rewinds repeat. Not all of these say what they are, but
 * what they took over is older than their header. Two sessions' own entries are never one, whatever their ids.
 */
export class Copies {
  private readonly owners = new Map<string, string | Set<string>>();
  private readonly starts = new WeakMap<Transcript, number | undefined>();

  /** Takes note of when the transcript began, if this is its header. */
  noteHeader(transcript: Transcript, entry: Entry | undefined): void {
    if (entry?.type === 'session') this.starts.set(transcript, entryTime(entry));
    else if (!this.knows(transcript)) this.starts.set(transcript, undefined);
  }

  knows(transcript: Transcript): boolean {
    return this.starts.has(transcript);
  }

  isTakenOver(entry: Entry, transcript: Transcript): boolean {
    return entry.id !== undefined && (storedTime(entry) ?? Infinity) < (this.starts.get(transcript) ?? -Infinity);
  }

  /** Whether it was met before. It counts as met from now on. */
  isRepeat(entry: Entry, transcript: Transcript, content = ''): boolean {
    if (entry.id === undefined) return false;
    const name = nameOf(entry, content);
    const owner = this.isTakenOver(entry, transcript) ? COPIED : ownerOf(transcript);
    const known = this.owners.get(name);
    if (known === undefined) this.owners.set(name, owner);
    else if (owner === COPIED || known === COPIED || known === owner) return true;
    else if (typeof known === 'string') this.owners.set(name, new Set([known, owner]));
    else return known.size === known.add(owner).size;
    return false;
  }
}

/** Lets each entry's `T` through once, as that of the session in which it was made. */
export class Originals<T> extends Copies {
  private readonly held = new Map<string, { entry: Entry; transcript: Transcript; item: T }[]>();

  constructor(private readonly contentOf: (item: T) => string) {
    super();
  }

  /** What was taken over is held back until its original turns up, or until `rest`. */
  admit(entry: Entry, transcript: Transcript, item: T): T | undefined {
    const name = nameOf(entry, this.contentOf(item));
    const copies = this.held.get(name) ?? [];
    if (this.isTakenOver(entry, transcript)) {
      const { type, id, timestamp, message } = entry;
      const outline = {
        type,
        id,
        timestamp,
        message: message && { role: message.role, timestamp: message.timestamp, responseId: message.responseId },
      };
      this.held.set(name, [...copies, { entry: outline, transcript, item }]);
      return undefined;
    }
    if (this.isRepeat(entry, transcript, this.contentOf(item))) return undefined;
    this.held.delete(name);
    // The session's current transcript is a better place to look than its archive.
    const isCurrent = (one: Transcript): boolean => one.status === 'live' && ownerOf(one) === ownerOf(transcript);
    return copies.find((copy) => isCurrent(copy.transcript))?.item ?? item;
  }

  /** Those whose original is gone. */
  rest(): T[] {
    return [...this.held.values()]
      .flat()
      .flatMap(({ entry, transcript, item }) => (this.isRepeat(entry, transcript, this.contentOf(item)) ? [] : [item]));
  }
}
