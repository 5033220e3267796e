import { LogReader } from '../../inspect/logs/reader.ts';
import { membersMeant } from '../../inspect/routes/parting.ts';
import { addressFor } from '../../inspect/routes/placement.ts';
import { isSamePeer } from '../../inspect/routes/senders.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { entriesFor, isAmbiguous, type Member, membersOf } from '../../rules/identity-links.ts';
import { kindOf } from '../../rules/keys.ts';
import { route } from '../../rules/routing.ts';
import type { Installation } from '../../storage/installation.ts';
import type { People } from './cross-talk.ts';

const RECORDS_READ = 1000;

/** Whether this id has been taken out of another link: by a cure that is on record, or by hand after it wrote. */
async function hasMoved(installation: Installation, { sessionSenders }: People, member: Member): Promise<boolean> {
  const { config, profile } = installation;
  const names = Object.keys(config.settings.session?.identityLinks ?? {}).filter((name) => name !== member.name);
  const wroteAsAnother = sessionSenders.some(({ session, senders }) => {
    const sender = senders.find((one) => isSamePeer(one, member));
    const isOfAnother =
      kindOf(session.key, session.row) === 'main' && names.some((name) => session.key.endsWith(`:${fold(name)}`));
    return (
      sender && isOfAnother && route(addressFor(session, sender), config.settings, profile).sessionKey !== session.key
    );
  });
  if (wroteAsAnother) return true;
  const records = await new LogReader(installation, {
    limit: RECORDS_READ,
    matching: /"unlinked"/,
    isOwnOnly: true,
  }).read();
  return records.some(
    ({ unlinked, outcome }) =>
      outcome === 'done' && names.some((name) => [unlinked].flat().includes(`${name}=${member.written}`)),
  );
}

/**
 * Each `--unlink` as `NAME=ENTRY`, or the reason why it changes nothing. An id that was under two names is left under
 * the second, so that saying the same again does not take it out of its own link too.
 */
export async function resolveUnlinks(
  installation: Installation,
  people: People,
  asked: readonly string[],
): Promise<{ unlink: string[]; remarks: string[] }> {
  const [unlink, remarks]: [string[], string[]] = [[], []];
  const members = membersOf(installation.config.settings);
  for (const peer of asked) {
    const meant = membersMeant(installation.config, peer);
    if (meant.length === 0) remarks.push(t`${peer} is in no identity link.`);
    for (const member of meant) {
      const exact = `${member.name}=${member.written}`;
      const isInDoubt =
        isAmbiguous(entriesFor(member, members)) ||
        people.links.some(({ name, verdict }) => name === member.name && verdict === 'suspect');
      if (isInDoubt || fold(peer) === fold(exact) || !(await hasMoved(installation, people, member)))
        unlink.push(exact);
      else
        remarks.push(
          t`${peer} has left another link already. To take it out of this one too: --unlink ${JSON.stringify(exact)}`,
        );
    }
  }
  return { unlink, remarks };
}
