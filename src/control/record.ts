import { randomUUID } from 'node:crypto';
import path from 'node:path';
import type { LogEvent } from '../model/event.ts';
import type { Installation } from '../storage/installation.ts';
import { writeRecordFile } from '../storage/own-files.ts';
import { makeDirectory } from '../storage/write/files.ts';
import { appendEvent } from '../storage/write/log-file.ts';
import type { Write } from './backend.ts';

interface WriteRecord {
  action: string;
  /** `engine`, `gateway`, or `file` for one of clawscope's own. */
  route: string;
  sessionKey?: string;
  /** What it was aimed at, if that is no session. */
  target?: string;
  unlinked?: string[];
  traceId?: string;
  outcome: string;
  /** Its code. */
  error?: string;
}

export function aimOf(write: Write): Pick<WriteRecord, 'sessionKey' | 'target' | 'unlinked'> {
  if ('target' in write) return { sessionKey: write.target.key };
  if (write.action === 'configure')
    return { target: write.changes.map((change) => change.path.join('.')).join(', '), unlinked: write.unlinked };
  return { target: 'file' in write ? write.file : 'store' in write ? write.store : undefined };
}

/** Adds a line to the record of writes. It never holds a message's text, or a setting's value. */
export function recordWrite(
  installation: Installation,
  { action, sessionKey, traceId, error, ...details }: WriteRecord,
): void {
  const event: LogEvent = {
    ts: new Date().toISOString(),
    trace_id: traceId ?? randomUUID(),
    event: `write.${action}`,
    sessionKey: sessionKey ?? null,
    from: null,
    level: error === undefined ? 'info' : 'warn',
    ...details,
    error,
  };
  try {
    const file = writeRecordFile(installation);
    makeDirectory(path.dirname(file));
    appendEvent(file, event);
  } catch {
    // The write itself is done, and must not be reported as failed.
  }
}
