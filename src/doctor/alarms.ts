import { type Finding, faultOf } from '../model/finding.ts';
import type { GatewayHealth } from '../model/health.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import type { Installation } from '../storage/installation.ts';

/** How long a finding has to stay away to count as ended. That grows each time that it comes back soon after. */
const QUIET = { firstMs: 5 * SECOND, factor: 3, mostMs: 10 * MINUTE };
/** A finding that has not come back within this time is forgotten. */
const REMEMBERED_MS = 30 * MINUTE;
/** Warnings that mean that someone goes unanswered. */
const OUTAGES = ['gateway-down', 'turn-failed', 'lost-message', 'undelivered-reply'];

export interface Alarm {
  event: 'raised' | 'cleared';
  finding: Finding;
  /** It was there at the first look. */
  atStart?: true;
}

interface Tracked {
  finding: Finding;
  quietMs: number;
  goneAt?: number;
  clearedAt?: number;
}

/** Several faults of one kind in one place, such as two bad settings, differ only in their words. */
function byIdentity(findings: readonly Finding[]): Map<string, Finding> {
  const named = findings.map((finding) => {
    const words = finding.sessionKey === undefined && finding.subject === undefined && finding.file !== undefined;
    return [faultOf(finding) + (words ? finding.message.replace(/[\d.,]*\d ?\w*/g, '') : ''), finding] as const;
  });
  return new Map(named);
}

/** Worth a bell. */
export const isUrgent = ({ event, finding, atStart }: Alarm): boolean =>
  event === 'raised' && !atStart && (finding.severity === 'error' || OUTAGES.includes(finding.code));

/** Whether a finding may have gone only because it cannot be seen just now. That is no recovery. */
export function isUndecided(finding: Finding, installation: Installation, gateway: GatewayHealth | undefined): boolean {
  const { code, sessionKey } = finding;
  if (code === 'gateway-down') return gateway?.state === 'connecting';
  if (code === 'channel-down') return gateway?.channelDoubt !== undefined;
  if (sessionKey === undefined) return false;
  const session = installation.sessions.find(({ key }) => key === sessionKey);
  if (!session) return installation.problems.some(({ severity }) => severity === 'error');
  return code === 'turn-failed' && session.row.status === 'running';
}

/** Turns one list of findings after another into one event for each break, and one for each recovery. */
export class Alarms {
  private readonly tracked = new Map<string, Tracked>();
  private last?: { findings: readonly Finding[]; present: Map<string, Finding> };

  update(findings: readonly Finding[], now: number, isOpen: (finding: Finding) => boolean): Alarm[] {
    const atStart = this.last ? undefined : true;
    if (findings !== this.last?.findings) this.last = { findings, present: byIdentity(findings) };
    const { present } = this.last;
    const alarms: Alarm[] = [];
    for (const [identity, finding] of present) {
      const known = this.tracked.get(identity);
      const isNews = !known || known.clearedAt !== undefined;
      const hasFlapped = known?.goneAt !== undefined && isNews;
      const quietMs = Math.min(QUIET.mostMs, (known?.quietMs ?? QUIET.firstMs) * (hasFlapped ? QUIET.factor : 1));
      this.tracked.set(identity, { finding, quietMs });
      if (isNews) alarms.push({ event: 'raised', finding, atStart });
    }
    for (const [identity, one] of this.tracked) {
      if (present.has(identity)) continue;
      if (one.clearedAt !== undefined) {
        if (now - one.clearedAt > REMEMBERED_MS) this.tracked.delete(identity);
        continue;
      }
      one.goneAt = isOpen(one.finding) ? undefined : (one.goneAt ?? now);
      if (one.goneAt === undefined || now - one.goneAt < one.quietMs) continue;
      one.clearedAt = now;
      alarms.push({ event: 'cleared', finding: one.finding });
    }
    return alarms;
  }
}
