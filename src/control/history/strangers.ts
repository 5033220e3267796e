import { Scanner } from '../../inspect/doctor/scan/scanner.ts';
import { addressFor } from '../../inspect/routes/placement.ts';
import { SenderEvidence } from '../../inspect/routes/sender-evidence.ts';
import { senderList } from '../../inspect/routes/senders.ts';
import { Refusal } from '../../model/errors.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { kindOf } from '../../rules/keys.ts';
import { route } from '../../rules/routing.ts';
import type { Installation } from '../../storage/installation.ts';

/** Refuses to give a session back a history that holds someone whose messages now go elsewhere. */
export async function assertNoStrangers(
  installation: Installation,
  session: Session,
  history: Transcript,
): Promise<void> {
  if (kindOf(session.key, session.row) !== 'main') return;
  const { config, profile } = installation;
  const digest = await new Scanner(history, profile).readAll();
  const { senders } = await SenderEvidence.of(installation).sendersOf(session, history, digest);
  const strangers = senders.filter(
    (sender) => route(addressFor(session, sender), config.settings, profile).sessionKey !== session.key,
  );
  if (strangers.length === 0) return;
  throw wouldMix(`That history holds messages of ${senderList(strangers)}, who no longer writes to ${session.key}.`);
}

export const wouldMix = (why: string): Refusal =>
  new Refusal(
    'would-mix-people',
    `Nothing is undone. ${why}`,
    'It stays readable in History and in search, and "clawscope session fork" copies it to a sandbox.',
  );
