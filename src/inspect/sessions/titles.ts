import type { Finding } from '../../model/finding.ts';
import { sessionsOf } from '../../model/finding.ts';
import { originOf, type Session, type Target, targetFor } from '../../model/session.ts';
import { kindOf, listedKey, peerOfKey } from '../../rules/keys.ts';
import { compareNames } from '../../rules/names.ts';
import { type Installation, transcriptOf } from '../../storage/installation.ts';
import { isNamedByRow, type SessionSenders } from '../routes/senders.ts';
import { namesOf, titleOf } from './summary.ts';

const MOST_NAMES = 2;
const MOST_NAMED_IN_A_FINDING = 3;
/** A name is not worth a long wait. */
const MOST_READ = { sessions: 20, bytes: 16 * 2 ** 20 };

/** A row names its latest sender alone, and a message from the operator or a sub-agent overwrites even that. */
const needsSenders = (session: Session): boolean =>
  session.row.label === undefined && kindOf(session.key, session.row) === 'main' && !isNamedByRow(session);

/** The row of one person's chat that has had its sender overwritten. */
export const hasLostItsName = (session: Session): boolean =>
  originOf(session.row) !== undefined && peerOfKey(session.key) !== undefined && namesOf(session).length === 0;

function peopleText({ senders }: SessionSenders): string | undefined {
  const names = senders.flatMap((sender) => sender.names.at(-1) ?? []);
  const people = names.filter((name, at) => compareNames([name], names.slice(0, Math.min(at, MOST_NAMES))) !== 'same');
  const more = people.length > MOST_NAMES ? ` +${people.length - MOST_NAMES}` : '';
  return people.length === 0 ? undefined : people.slice(0, MOST_NAMES).join(', ') + more;
}

/** What people call sessions: by their rows, and by who has written to them where that has been read. */
export class Titles {
  private byKey?: Map<string, Session>;
  private written?: Map<string, SessionSenders>;

  constructor(
    readonly sessions: readonly Session[],
    readonly senders: readonly SessionSenders[] = [],
  ) {}

  of(session: Session): string | undefined {
    if (!needsSenders(session)) return titleOf(session);
    this.written ??= new Map(this.senders.map((one) => [one.session.key, one]));
    const written = this.written.get(session.key);
    return (written && peopleText(written)) ?? titleOf(session);
  }

  ofKey(key: string): string | undefined {
    this.byKey ??= new Map(this.sessions.toReversed().map((session) => [session.key, session]));
    const session = this.byKey.get(key) ?? this.byKey.get(listedKey(key));
    return session && this.of(session);
  }

  targetFor(session: Session): Target {
    return { ...targetFor(session), name: this.of(session) };
  }

  /** With the names of its sessions, and of those that its cure writes to. */
  named(finding: Finding): Finding {
    const names = sessionsOf(finding)
      .slice(0, MOST_NAMED_IN_A_FINDING + 1)
      .map((key) => [key, this.ofKey(key)])
      .filter(([, name]) => name !== undefined);
    if (names.length === 0 && !finding.cure) return finding;
    const steps = finding.cure?.steps.map((step) =>
      'target' in step ? { ...step, target: { ...step.target, name: this.ofKey(step.target.key) } } : step,
    );
    return {
      ...finding,
      ...(names.length > 0 && { names: Object.fromEntries(names) }),
      cure: steps && { ...finding.cure, steps },
    };
  }
}

/** Reads who wrote to the first few of `shown` whose rows do not tell. */
export async function readTitles(installation: Installation, shown: readonly Session[]): Promise<Titles> {
  const untold = shown
    .filter(needsSenders)
    .slice(0, MOST_READ.sessions)
    .filter((session) => (transcriptOf(installation, session).size() ?? Infinity) <= MOST_READ.bytes);
  if (untold.length === 0) return new Titles(installation.sessions);
  const { readSessionSenders } = await import('../routes/read-senders.ts');
  return new Titles(installation.sessions, await readSessionSenders(installation, untold));
}
