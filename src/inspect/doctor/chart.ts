import { asFailure } from '../../model/errors.ts';
import type { Finding } from '../../model/finding.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { HOUR } from '../../model/time.ts';
import { type Installation, transcriptOf } from '../../storage/installation.ts';
import type { Witnesses } from '../routes/witnesses.ts';
import { SESSION_CHECKS } from './checks/index.ts';
import type { Digest, SeenSender } from './scan/digest.ts';
import { Scanner } from './scan/scanner.ts';

/** A smaller transcript is read again in a few milliseconds, which is cheaper than keeping its scanner. */
const RESUMABLE_BYTES = 256 * 1024;
/** A transcript grows during a turn without its row changing, so sessions this recent are looked at every time. */
const RECENT_MS = HOUR;

export interface Visit {
  installation: Installation;
  witnesses: Witnesses;
  now: number;
  signal?: AbortSignal;
  onBytes?(bytes: number): void;
}

const stampOf = ({ row }: Session): string => JSON.stringify(row);

/** What the doctor knows of one session, kept from one examination to the next. */
export class Chart {
  findings: Finding[] = [];
  senders: SeenSender[] = [];
  private digest?: Digest;
  private scanner?: Scanner;
  private source = '';
  private config?: Installation['config'];

  constructor(public session: Session) {}

  /** Whether the findings still hold for the latest look at the row. It reads nothing. */
  isCurrent(session: Session, { installation, now }: Visit): boolean {
    const { status, updatedAt = 0 } = session.row;
    if (this.config !== installation.config || status === 'running' || now - updatedAt < RECENT_MS) return false;
    if (session !== this.session && stampOf(session) !== stampOf(this.session)) return false;
    this.session = session;
    return true;
  }

  async update(session: Session, visit: Visit): Promise<void> {
    const { installation, witnesses, now, signal } = visit;
    const transcript = transcriptOf(installation, session);
    const { file } = transcript;
    try {
      const digest = await this.read(transcript, visit);
      const traced = await witnesses.sendersOf(session, transcript, digest, signal);
      const patient = { installation, session, file, digest, now, ...traced };
      this.senders = traced.senders;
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
