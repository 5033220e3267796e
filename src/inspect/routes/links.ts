import { groupedBy, inSlices } from '../../model/collections.ts';
import {
  entriesFor,
  isAmbiguous,
  type Member,
  membersOf,
  membersSpelled,
  type Peer,
  plainId,
} from '../../rules/identity-links.ts';
import { kindOf } from '../../rules/keys.ts';
import { compareNames } from '../../rules/names.ts';
import type { Acknowledged } from '../../storage/acknowledged.ts';
import type { Installation } from '../../storage/installation.ts';
import { originSender, type SessionSenders } from './senders.ts';

/** `alike`: one name lies within a word of another. `unverified`: too few of its members have a recorded name to compare. */
type LinkVerdict = 'agrees' | 'acknowledged' | 'suspect' | 'alike' | 'unverified';

export interface ExaminedLink {
  name: string;
  verdict: LinkVerdict;
  /** The members who have written. */
  senders: NamedMember[];
  /** Those of them who are taken for one person. */
  trusted: Member[];
  /** The members whose names disagree with theirs, the one who fits least first. */
  strangers: Member[];
  /** The direct chats that its members have written to. */
  sessionKeys: string[];
}

type NamedMember = Member & { names: string[] };

/** The members whose names all agree with each other, starting from the one who best fits the link's own name. */
function circleAmong(name: string, members: NamedMember[]): NamedMember[] {
  const owner = members.find(({ names }) => compareNames(names, [name]) === 'same') ?? members[0];
  const circle = owner ? [owner] : [];
  for (const member of members.filter((one) => one !== owner)) {
    // Agreeing with one is not enough: a bare surname would join a whole family.
    if (circle.every(({ names }) => compareNames(member.names, names) === 'same')) circle.push(member);
  }
  return circle;
}

/** Gives the same answer for two sender ids that the links can be trusted to join. */
export function personsBy(links: readonly ExaminedLink[]): (senderId: string) => string {
  const persons = new Map(links.flatMap(({ name, trusted }) => trusted.map(({ id }) => [plainId(id), `link ${name}`])));
  return (senderId) => persons.get(senderId) ?? senderId;
}

/** Holds each link against the names that its members have used anywhere, groups included. */
export async function judgeLinks(
  { config }: Installation,
  sessionSenders: readonly SessionSenders[],
  acknowledged: Acknowledged,
  signal?: AbortSignal,
): Promise<ExaminedLink[]> {
  const members = membersOf(config.settings);
  const byId = groupedBy(members, ({ id }) => plainId(id));
  const seen = new Map<Member, { names: Set<string>; keys: Set<string> }>();
  const note = (sender: Peer & { names: readonly string[] }, key?: string): void => {
    const entries = entriesFor(sender, byId.get(plainId(sender.id)) ?? []);
    // An id under two names is a finding of its own.
    if (!entries[0] || isAmbiguous(entries)) return;
    const notes = seen.get(entries[0]) ?? { names: new Set(), keys: new Set() };
    seen.set(entries[0], notes);
    for (const name of sender.names) if (plainId(name) !== plainId(sender.id)) notes.names.add(name);
    if (key) notes.keys.add(key);
  };
  for await (const some of inSlices(members.length > 0 ? sessionSenders : [], signal)) {
    for (const { session, senders, formerSenders = [] } of some) {
      const key = kindOf(session.key, session.row) === 'main' ? session.key : undefined;
      // An origin's label is not always a name, so it counts only where the transcript names nobody.
      const latest = senders.every(({ inferredFrom }) => inferredFrom) ? originSender(session) : undefined;
      for (const sender of formerSenders) note(sender, key);
      for (const sender of latest ? [...senders, latest] : senders) note(sender, key);
    }
  }
  return [...groupedBy(members, ({ name }) => name)].map(([name, own]) => {
    const senders = own
      .filter((member) => seen.has(member))
      .map((member) => ({ ...member, names: [...(seen.get(member)?.names ?? [])] }));
    const named = senders.filter(({ names }) => names.length > 0);
    const circle = circleAmong(name, named);
    const outsiders = named.filter((member) => !circle.includes(member));
    const unlike = outsiders.find(({ names }) =>
      circle.some((insider) => compareNames(names, insider.names) === 'different'),
    );
    const strangers = unlike ? [unlike, ...outsiders.filter((one) => one !== unlike)] : outsiders;
    const isComplete = named.length > 1 && named.length === senders.length;
    const byNames = unlike ? 'suspect' : strangers[0] ? 'alike' : isComplete ? 'agrees' : 'unverified';
    const verdict = acknowledged.get(name)?.join('\n') === membersSpelled(own).join('\n') ? 'acknowledged' : byNames;
    const sessionKeys = [...new Set(own.flatMap((member) => [...(seen.get(member)?.keys ?? [])]))];
    const found = { name, verdict, senders, sessionKeys } as const;
    return verdict === 'acknowledged'
      ? { ...found, trusted: own, strangers: [] }
      : { ...found, trusted: circle, strangers };
  });
}
