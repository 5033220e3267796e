import type { StoredLine } from './entry.ts';
import type { Finding } from './finding.ts';
import type { PromptReport } from './prompt-report.ts';
import type { WaitingMessage } from './queue.ts';
import type { Served } from './served.ts';
import type { Session } from './session.ts';

/** A name to show. What a source can do is in its `can` and `files`. */
export type StorageKind = 'jsonl' | 'sqlite' | 'gateway';
export type Unsubscribe = () => void;

/**
 * Less than every row in full, for a command that needs no more. `about` names keys or session ids, `newest` counts rows, and `outlines` are
 * rows with only `sessionId` and `updatedAt`. A source for which that saves nothing lists everything.
 */
export type ListScope = { about: readonly string[] } | { newest: number } | 'outlines';

/** The code of a store that OpenClaw keeps in a database server. */
export const STORE_ELSEWHERE = 'store-elsewhere';

export interface Listing {
  /** A session whose row has not changed is the same object as in the listing before. */
  sessions: Session[];
  /** Why rows are missing: an unreadable store, a bad row, a newer schema. */
  problems: Finding[];
  /** The release of OpenClaw that a database names as its own. */
  release?: string;
}

/** Whole lines of JSONL, or the place of one line that is past the size limit. */
export type Chunk = { bytes: Buffer; oversized?: undefined } | { bytes?: undefined; oversized: true };

/** One session id's entries, wherever they are stored. Making one reads nothing. */
export interface Transcript {
  readonly sessionId: string;
  /** Unknown for an orphan, and for an archive that nothing links to a key. */
  readonly sessionKey?: string;
  readonly file: string;
  readonly status: 'live' | 'reset' | 'deleted' | 'backup';
  readonly archivedAt?: number;
  /** Nothing on record ties it to `sessionKey`: that was guessed from when it was archived. No write may rest on it. */
  readonly isInferred?: boolean;
  /** Stored bytes, or undefined when nothing is stored. */
  size(): number | undefined;
  /** No entry was added after this time. */
  changedAt?(): number | undefined;
  /** Newest first, in small batches, starting in front of the line at position `before`. */
  backward(before?: number): AsyncIterable<StoredLine[]>;
  /** Oldest first and unparsed, for scans. A chunk's bytes are valid only until the next is asked for. */
  chunks(): AsyncIterable<Chunk>;
  watch(onChange: () => void): Unsubscribe;
}

export interface WantedEvents {
  /** A text that each of them holds. */
  holding: string;
  most: number;
  /** Older ones may be left out. */
  since?: number;
}

export interface Abilities {
  /** Transcripts, locks and logs can be read as they are stored. A gateway's API serves none of them so. */
  readFiles: boolean;
  /** The built-in engine can write this format. */
  takeEngineWrites: boolean;
}

/** What only a store can tell that is a text file, with its transcripts beside it. */
export interface StoreFiles {
  readonly directory: string;
  /** Undefined unless a file of this name in `directory` would be a transcript. It reads nothing. */
  transcriptNamed(name: string): Transcript | undefined;
  /** Damage anywhere in the store, also in the fields that a listing skips. */
  verify(): Promise<Finding | undefined>;
  /** The line on which each of these rows starts, where that can be told cheaply. */
  linesOfRows(keys: readonly string[], signal?: AbortSignal): Promise<Map<string, number>>;
}

/** What only a store can tell that is a database. */
export interface StoreTables {
  /** Where its archives are. */
  readonly directory: string;
  /** The sessions.json whose place it took. */
  readonly replaces: string;
  holds(sessionId: string): boolean;
  /** The bytes of the values in each table, or in `only` these. */
  sizes(only?: readonly string[], signal?: AbortSignal): Promise<Map<string, number>>;
}

/** One store of sessions. It can only read. */
export interface SessionSource {
  readonly kind: StorageKind;
  readonly can: Abilities;
  readonly files?: StoreFiles;
  readonly tables?: StoreTables;
  readonly served?: Served;
  readonly agentId: string;
  /** The store file, database file or URL. */
  readonly location: string;
  /** Returns the same object for as long as the store has not changed. */
  list(): Promise<Listing>;
  /** Whether another thread of this process may open the store as well, as things stand. */
  allowsThreads?(): boolean;
  /** The row as stored, bulky fields included. */
  fullRow(key: string, signal?: AbortSignal): Promise<unknown>;
  /** By key, for at least the rows that were updated at or after `since`. */
  promptReports?(since: number, signal?: AbortSignal): Promise<Map<string, PromptReport | undefined>>;
  transcript(session: Session): Transcript;
  /** The transcripts this key had before its current one, newest first. */
  earlierTranscripts(session: Session): Promise<Transcript[]>;
  /** Everything stored: live transcripts, orphans and archives. */
  allTranscripts(): Promise<Transcript[]>;
  /** At least the transcripts that a new one has replaced since then, for all keys at once. */
  replacedSince?(since: number): Promise<Transcript[]>;
  /** Input that is accepted but not yet run, by session key, where the store records it. */
  waitingInput?(): Promise<Map<string, WaitingMessage[]>>;
  /** Events of a session's runs as JSON, newest first. */
  trajectory?(session: Session, wanted: WantedEvents): Promise<string[]>;
  watch(onChange: () => void): Unsubscribe;
  close(): void;
}
