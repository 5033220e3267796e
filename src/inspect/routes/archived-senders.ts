import { fold } from '../../model/lenient.ts';
import type { Session } from '../../model/session.ts';
import { peerOfKey } from '../../rules/keys.ts';
import type { SeenSender } from '../../rules/turns/senders.ts';
import { type Installation, sourceOf } from '../../storage/installation.ts';
import { readSenders } from './read-senders.ts';

/** Finding a session's archives lists a whole directory, so it is done for a few links only. */
const MOST_LINKS = 20;
const MOST_ARCHIVES = 3;
const LARGEST_ARCHIVE = 16 * 2 ** 20;

export function isOfLink({ config, profile }: Installation, { key }: Session): boolean {
  const names = Object.keys(config.settings.session?.identityLinks ?? {});
  if (profile.reset.staysInTranscript || names.length === 0 || names.length > MOST_LINKS) return false;
  return names.map(fold).includes(peerOfKey(key) ?? '');
}

/** Who wrote to a linked session before its latest resets. A reset does not mend a wrong link, and must not hide it. */
export async function archivedSenders(
  installation: Installation,
  session: Session,
  signal?: AbortSignal,
): Promise<SeenSender[]> {
  const senders: SeenSender[] = [];
  try {
    const archives = await sourceOf(installation, session).earlierTranscripts(session);
    for (const archive of archives.slice(0, MOST_ARCHIVES)) {
      if ((archive.size() ?? 0) > LARGEST_ARCHIVE) continue;
      senders.push(...(await readSenders(archive, installation.profile, signal)).senders);
    }
  } catch {
    // Archives are only a second witness.
    signal?.throwIfAborted();
  }
  return senders;
}
