import { isDeepStrictEqual } from 'node:util';
import { archivedSenders, isOfLink } from '../inspect/routes/read-senders.ts';
import type { SenderEvidence } from '../inspect/routes/sender-evidence.ts';
import { asFailure } from '../model/errors.ts';
import type { Finding } from '../model/finding.ts';
import { NEWER } from '../model/newer.ts';
import { isSameRow, type Session } from '../model/session.ts';
import type { Transcript } from '../model/source.ts';
import { MINUTE } from '../model/time.ts';
import type { SeenSender } from '../rules/turns/senders.ts';
import type { Spot } from '../rules/turns/turn.ts';
import { type Installation, transcriptOf } from '../storage/installation.ts';
import { requireKnownForm } from './checks/damage.ts';
import { seesPoison } from './checks/failures.ts';
import { SESSION_CHECKS } from './checks/index.ts';
import { examineLosses } from './checks/prompt-size.ts';
import type { Digest } from './scan/digest.ts';
import { Scanner } from './scan/scanner.ts';

/** A smaller transcript is read again in a few milliseconds, which is cheaper than keeping its scanner. */
const RESUMABLE_BYTES = 256 * 1024;
/** A turn may be under way in a session this recent, and its transcript grow without the row changing. */
const RECENT_MS = 2 * MINUTE;

const NONE: readonly Finding[] = [];

export interface Visit {
  installation: Installation;
  evidence: SenderEvidence;
  now: number;
  signal?: AbortSignal;
  /** A digest that was made elsewhere. */
  digestOf?(session: Session): Digest | undefined;
}

const isSameList = (a: readonly SeenSender[], b: readonly SeenSender[]): boolean =>
  a.length === b.length && (a.length === 0 || isDeepStrictEqual(a, b));

/** What the doctor knows of one session, kept from one examination to the next. */
export class CheckedSession {
  findings: readonly Finding[] = NONE;
  senders: SeenSender[] = [];
  formerSenders?: SeenSender[];
  untracedTurns = 0;
  /** What tells whether its turns are worth reading for the account. */
  turns: { oddAt?: number; failure?: Spot; model?: string } = {};
  /** The findings hold until this time, unless the row or the config changes. */
  restsUntil = 0;
  private digest?: Digest;
  private scanner?: Scanner;
  private source = '';
  private archived?: { sessionId?: string; senders: SeenSender[] };

  constructor(public session: Session) {}

  /** Takes a later look at the row. It reads nothing. */
  follow(session: Session): void {
    if (!isSameRow(session, this.session)) this.restsUntil = 0;
    this.session = session;
  }

  forgetDigest(): void {
    if (this.scanner) return;
    this.digest = undefined;
    this.source = '';
  }

  async update(visit: Visit, onBytes: (bytes: number) => void): Promise<void> {
    const { session } = this;
    const { installation, evidence, now, signal } = visit;
    const transcript = transcriptOf(installation, session);
    const { file } = transcript;
    this.restsUntil = 0;
    let answersChangeAt = Infinity;
    const isOlderThan = (time: number, ms: number): boolean => {
      if (now <= time + ms) answersChangeAt = Math.min(answersChangeAt, time + ms);
      return now > time + ms;
    };
    try {
      const digest = visit.digestOf?.(session) ?? (await this.read(transcript, visit, onBytes));
      requireKnownForm(installation, session, digest, now);
      const { senders, untracedTurns } = await evidence.sendersOf(session, transcript, digest, signal);
      const holdsPoison = await seesPoison(transcript, installation.profile, digest, signal);
      const losses = await examineLosses(installation, session, digest, now, signal);
      const facts = {
        installation,
        session,
        file,
        digest,
        now,
        senders,
        untracedTurns,
        holdsPoison,
        losses,
        isOlderThan,
      };
      this.untracedTurns = untracedTurns;
      this.formerSenders = digest.formerSenders ?? (await this.fromArchives(visit));
      this.turns = { oddAt: digest.oddTurnAt, failure: digest.history.failure, model: digest.history.lastGoodModel };
      if (!isSameList(this.senders, senders)) this.senders = senders;
      // Damage is watched too, since mending it does not touch the row.
      const lastWrite = Math.max(session.row.updatedAt ?? 0, digest.lastEntryAt ?? 0);
      const isAtRest =
        session.row.status !== 'running' &&
        Math.abs(now - lastWrite) > RECENT_MS &&
        !digest.damaged &&
        !digest.unread &&
        !digest.garbled &&
        !digest.orphaned;
      const found = SESSION_CHECKS.map((check) => check(facts)).filter((finding) => finding !== undefined);
      if (isAtRest) this.restsUntil = answersChangeAt;
      this.findings =
        found.length === 0 ? NONE : found.map((finding) => ({ sessionKey: session.key, file, ...finding }));
    } catch (error) {
      this.scanner = this.digest = undefined;
      signal?.throwIfAborted();
      const { code, message, hint: fix } = asFailure(error, file);
      const kind =
        code === NEWER
          ? ({ code, severity: 'warning' } as const)
          : ({ code: 'unreadable-file', severity: 'error' } as const);
      this.findings = [{ ...kind, message, fix, sessionKey: session.key, file }];
    }
  }

  private async fromArchives({ installation, signal }: Visit): Promise<SeenSender[] | undefined> {
    const { session } = this;
    if (!isOfLink(installation, session)) return undefined;
    const { sessionId } = session.row;
    if (!this.archived || this.archived.sessionId !== sessionId) {
      this.archived = { sessionId, senders: await archivedSenders(installation, session, signal) };
    }
    return this.archived.senders;
  }

  private async read(
    transcript: Transcript,
    { installation, signal }: Visit,
    onBytes: (bytes: number) => void,
  ): Promise<Digest> {
    const { profile, can } = installation;
    if (!can.readFiles) return { senders: [], unnamedTurns: [], history: {} };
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
