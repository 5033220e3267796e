import { fold } from '../../model/lenient.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { breathe, type Job } from '../../model/time.ts';
import { peerOfKey } from '../../rules/keys.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { type SeenSender, type Senders, SenderTally } from '../../rules/turns/senders.ts';
import { spotOfEntry, type Turn, turnAfter } from '../../rules/turns/turn.ts';
import { type Installation, sourceOf, transcriptOf } from '../../storage/installation.ts';
import { sifted } from '../transcripts/sifting.ts';
import { SenderEvidence } from './sender-evidence.ts';
import type { SessionSenders } from './senders.ts';

/** The lines that can bear on who started a turn. */
const SIEVE = /"role" ?: ?"user"|"type" ?: ?"reset"|openclaw\.runtime-context|HEARTBEAT_OK/g;

/** The senders that a transcript records. It fails where the transcript cannot be opened. */
export async function readSenders(transcript: Transcript, profile: Profile, signal?: AbortSignal): Promise<Senders> {
  const tally = new SenderTally(profile);
  let turn: Turn | undefined;
  for await (const { bytes } of transcript.chunks()) {
    for (const { entry } of bytes ? sifted(bytes, SIEVE) : []) {
      if (!entry) continue;
      turn = turnAfter(turn, entry, spotOfEntry(entry), profile);
      tally.add(entry, turn);
    }
    await breathe(signal);
  }
  return tally.result();
}

/** Who wrote to each session, by its transcript and what can be inferred. The doctor names those that cannot be read. */
export async function readSessionSenders(
  installation: Installation,
  sessions: readonly Session[],
  { signal, onProgress }: Job = {},
): Promise<SessionSenders[]> {
  const evidence = SenderEvidence.of(installation);
  const all: SessionSenders[] = [];
  for (const session of sessions) {
    const transcript = transcriptOf(installation, session);
    const reading = installation.can.readFiles ? readSenders(transcript, installation.profile, signal) : undefined;
    const stored = await reading?.catch(() => signal?.throwIfAborted());
    const traced = stored && (await evidence.sendersOf(session, transcript, stored, signal));
    all.push({ session, senders: traced?.senders ?? [] });
    onProgress?.(all.length, sessions.length);
  }
  return all;
}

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
