import { entryTime } from '../../model/entry.ts';
import type { LogEvent } from '../../model/event.ts';
import { t } from '../../model/language.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { termFor } from '../../model/terms.ts';
import { SECOND } from '../../model/time.ts';
import { kindOf } from '../../rules/keys.ts';
import { startsAfreshEachRun } from '../../rules/lifecycle.ts';
import { decideReset } from '../../rules/reset.ts';
import { type Installation, sourceOf } from '../../storage/installation.ts';
import { firstEntry } from '../../storage/lines.ts';
import { readHistory } from '../history/history.ts';
import { LogReader } from '../logs/reader.ts';
import type { Forgetting } from './forgetting.ts';

const MOST_ARCHIVES = 20;

const RECORDED = /"event":"(?:session\.reset|write\.(?:new|reset|rewind|undo|repair))"/;
/** A write is recorded when it is done, within this time of the archive that it made. */
const RECORDED_WITHIN_MS = 10 * SECOND;

/** What clawscope's own records say of the moment at which an archive was made. */
function recordedCause({ sessionId, archivedAt = 0 }: Transcript, events: readonly LogEvent[]): string | undefined {
  const write = events.find(
    ({ event, ts, error }) =>
      event.startsWith('write.') && !error && Math.abs(Date.parse(ts) - archivedAt) < RECORDED_WITHIN_MS,
  );
  const reason = events.find(({ previous }) => previous === sessionId)?.reason;
  return write
    ? t`${write.event.slice('write.'.length)}, by clawscope`
    : typeof reason === 'string'
      ? reason
      : undefined;
}

/** An archive does not say why it was made. Without a record, this asks whether today's policy would have expired it then. */
async function causeOf(
  installation: Installation,
  session: Session,
  archive: Transcript,
  events: readonly LogEvent[],
): Promise<string> {
  if (archive.status === 'backup') return t`cut or repaired; this is the copy from before`;
  if (archive.status === 'deleted') return 'deleted';
  const recorded = recordedCause(archive, events);
  if (recorded) return recorded;
  if (startsAfreshEachRun(kindOf(session.key))) return t`the job's next run`;
  if (archive.archivedAt === undefined) return t`replaced by a new transcript`;
  const { config, profile } = installation;
  const header = await firstEntry(archive);
  const last = (await readHistory(archive, profile, 1)).items.at(-1)?.time;
  const sessionStartedAt = header && entryTime(header);
  const row = { ...session.row, sessionStartedAt, lastInteractionAt: last, updatedAt: last ?? archive.archivedAt };
  const { stale, cause, setting } = decideReset(
    { key: session.key, row },
    config.settings,
    profile,
    archive.archivedAt,
  );
  return stale ? t`${termFor(cause)}, by ${setting ?? t`default`} (inferred)` : t`/new or /reset (inferred)`;
}

/** The moments at which the session left an earlier transcript behind, newest first. */
export async function readArchives(installation: Installation, session: Session): Promise<Forgetting[]> {
  const archives = await sourceOf(installation, session).earlierTranscripts(session);
  const log = new LogReader(installation, {
    sessionKey: session.key,
    matching: RECORDED,
    isOwnOnly: true,
    limit: 4 * MOST_ARCHIVES,
  });
  const events = archives.length > 0 ? await log.read().catch(() => []) : [];
  return Promise.all(
    archives.slice(0, MOST_ARCHIVES).map(async (archive) => ({
      kind: 'reset' as const,
      at: archive.archivedAt,
      cause: await causeOf(installation, session, archive, events).catch(() => t`its archive cannot be read`),
      archivedId: archive.sessionId,
      isInferred: archive.isInferred,
    })),
  );
}
