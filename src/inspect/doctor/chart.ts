import { asFailure } from '../../model/errors.ts';
import type { Finding } from '../../model/finding.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { MINUTE } from '../../model/time.ts';
import { type Installation, transcriptOf } from '../../storage/installation.ts';
import type { Witnesses } from '../routes/witnesses.ts';
import { SESSION_CHECKS } from './checks/index.ts';
import type { Digest, SeenSender } from './scan/digest.ts';
import { Scanner } from './scan/scanner.ts';

/** A smaller transcript is read again in a few milliseconds, which is cheaper than keeping its scanner. */
const RESUMABLE_BYTES = 256 * 1024;
/** A turn may be under way in a session this recent, and its transcript grow without the row changing. */
const RECENT_MS = 2 * MINUTE;

export interface Visit {
  installation: Installation;
  witnesses: Witnesses;
  now: number;
  signal?: AbortSignal;
  onBytes?(bytes: number): void;
}

/** Every writer moves `updatedAt`. The others are what someone mending a row by hand would touch. */
const WATCHED_FIELDS = ['updatedAt', 'sessionId', 'sessionFile', 'status', 'totalTokens', 'lastChannel'] as const;

/** What the doctor knows of one session, kept from one examination to the next. */
export class Chart {
  findings: Finding[] = [];
  senders: SeenSender[] = [];
  private digest?: Digest;
  private scanner?: Scanner;
  private source = '';
  private isAtRest = false;
  private config?: Installation['config'];

  constructor(public session: Session) {}

  /** Whether the findings still hold for the latest look at the row. It reads nothing. */
  isCurrent(session: Session, { installation }: Visit): boolean {
    if (!this.isAtRest || this.config !== installation.config) return false;
    const { row } = this.session;
    this.session = session;
    return row === session.row || WATCHED_FIELDS.every((field) => row[field] === session.row[field]);
  }

  async update(session: Session, visit: Visit): Promise<void> {
    const { installation, witnesses, now, signal } = visit;
    const transcript = transcriptOf(installation, session);
    const { file } = transcript;
    this.isAtRest = false;
    try {
      const digest = await this.read(transcript, visit);
      const traced = await witnesses.sendersOf(session, transcript, digest, signal);
      const patient = { installation, session, file, digest, now, ...traced };
      this.senders = traced.senders;
      // Damage is watched too, since mending it does not touch the row.
      const lastWrite = Math.max(session.row.updatedAt ?? 0, digest.lastEntryAt ?? 0);
      this.isAtRest =
        session.row.status !== 'running' &&
        Math.abs(now - lastWrite) > RECENT_MS &&
        !digest.damaged &&
        !digest.orphaned;
      this.findings = SESSION_CHECKS.flatMap((check) => {
        const finding = check(patient);
        return finding ? { sessionKey: session.key, file, ...finding } : [];
      });
    } catch (error) {
      this.scanner = this.digest = undefined;
      signal?.throwIfAborted();
      const { message, hint: fix } = asFailure(error, file);
      this.findings = [{ code: 'unreadable-file', severity: 'error', message, fix, sessionKey: session.key, file }];
    }
    this.session = session;
    this.config = installation.config;
  }

  private async read(transcript: Transcript, { installation: { profile }, signal, onBytes }: Visit): Promise<Digest> {
    const source = `${profile.name} ${transcript.sessionId} ${transcript.file}`;
    const known = source === this.source ? this.digest : undefined;
    if (known && !this.scanner && known.bytes === transcript.size()) return known;
    this.source = source;
    this.digest = known && (await this.scanner?.readNew(signal));
    if (this.digest) return this.digest;
    const scanner = new Scanner(transcript, profile);
    this.digest = await scanner.readAll(signal, onBytes);
    this.scanner = (this.digest.bytes ?? 0) > RESUMABLE_BYTES ? scanner : undefined;
    return this.digest;
  }
}
