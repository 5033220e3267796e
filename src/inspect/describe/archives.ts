import { entryTime } from '../../model/entry.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { decideReset } from '../../rules/reset.ts';
import { type Installation, sourceOf } from '../../storage/installation.ts';
import { firstEntry } from '../../storage/lines.ts';
import { readHistory } from '../history/history.ts';
import type { Forgetting } from './tail.ts';

const MOST_ARCHIVES = 20;

/** An archive does not say why it was made, so this asks whether today's policy would have expired it then. */
async function causeOf(installation: Installation, session: Session, archive: Transcript): Promise<string> {
  if (archive.status === 'backup') return 'cut or repaired; this is the copy from before';
  if (archive.status === 'deleted') return 'deleted';
  if (archive.archivedAt === undefined) return 'replaced by a new transcript';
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
  return stale ? `${cause}, by ${setting ?? 'default'} (inferred)` : '/new or /reset (inferred)';
}

/** The moments at which the session left an earlier transcript behind, newest first. */
export async function readArchives(installation: Installation, session: Session): Promise<Forgetting[]> {
  const archives = await sourceOf(installation, session).earlierTranscripts(session);
  return Promise.all(
    archives.slice(0, MOST_ARCHIVES).map(async (archive) => ({
      kind: 'reset' as const,
      at: archive.archivedAt,
      cause: await causeOf(installation, session, archive).catch(() => 'its archive cannot be read'),
      archivedId: archive.sessionId,
      isInferred: archive.isInferred,
    })),
  );
}
