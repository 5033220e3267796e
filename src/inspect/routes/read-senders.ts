import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import type { Job } from '../../model/time.ts';
import { breathe } from '../../model/time.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import type { Senders } from '../../rules/turns/senders.ts';
import { SenderTally } from '../../rules/turns/senders.ts';
import type { Turn } from '../../rules/turns/turn.ts';
import { spotOfEntry, turnAfter } from '../../rules/turns/turn.ts';
import type { Installation } from '../../storage/installation.ts';
import { transcriptOf } from '../../storage/installation.ts';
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
