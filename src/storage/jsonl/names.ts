import fs from 'node:fs';
import path from 'node:path';
import type { Row } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';

interface TranscriptName {
  sessionId: string;
  status: Transcript['status'];
  archivedAt?: number;
}

const TRANSCRIPT_NAME = /^(.+)\.jsonl(?:\.(reset|deleted|bak)[.-](.+))?$/;
const FORK_STAMP = /^\d{4}-\d\d-\d\dT[\d-]+Z_/;
const STATUS = { reset: 'reset', deleted: 'deleted', bak: 'backup' } as const;

export const archiveStamp = (time: number): string => new Date(time).toISOString().replaceAll(':', '-');

function stampTime(stamp: string): number | undefined {
  const iso = stamp.replace(/T(\d\d)-(\d\d)-/, 'T$1:$2:');
  return (iso === stamp ? Number(/\d{13}$/.exec(stamp)?.[0]) : Date.parse(iso)) || undefined;
}

/** Undefined for whatever is not a transcript: the store, locks, temporary files, trajectories. */
export function parseTranscriptName(name: string): TranscriptName | undefined {
  const [, stem, kind, stamp = ''] = TRANSCRIPT_NAME.exec(name) ?? [];
  if (stem === undefined || stem.endsWith('.trajectory') || /\.(tmp|lock|zst)$/.test(name)) return undefined;
  const [base = stem, checkpoint] = stem.split('.checkpoint.');
  const sessionId = base.replace(FORK_STAMP, '').replace(/-topic-.*$/, '');
  if (kind === undefined) return { sessionId, status: checkpoint ? 'backup' : 'live' };
  return { sessionId, status: STATUS[kind as keyof typeof STATUS], archivedAt: stampTime(stamp) };
}

/** The name that an archive had while it was live. */
export const liveNameOf = (file: string): string => file.replace(/(?<=\.jsonl)\.reset[.-][^\\/]*$/, '');

/** The last part of a POSIX or Windows path. */
const baseName = (file: string): string => path.win32.basename(file).replaceAll('\0', '');

/**
 * A row's transcript, always beside its store. `sessionFile` is absolute and may come from another machine, or
 * from someone who edited the row, so only its base name counts.
 */
export function transcriptPath(store: string, key: string, row: Row): string {
  const beside = (name: string): string => path.join(path.dirname(store), name);
  const named = baseName(row.sessionFile ?? '');
  const id = baseName(row.sessionId ?? '') || 'no-session-id';
  if (named.endsWith('.jsonl')) {
    const [file, usual] = [beside(named), beside(`${id}.jsonl`)];
    // A cron job's row can keep the name of an earlier run's file, long after that is gone.
    return named.includes(id) || fs.existsSync(file) || !fs.existsSync(usual) ? file : usual;
  }
  const topic = /:(?:topic|thread):([^:]+)$/.exec(key)?.[1];
  const topicFile = topic && beside(`${id}-topic-${encodeURIComponent(Buffer.from(topic).toString())}.jsonl`);
  return topicFile && fs.existsSync(topicFile) ? topicFile : beside(`${id}.jsonl`);
}
