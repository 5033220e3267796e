import path from 'node:path';
import type { Config } from '../../config/config.ts';
import type { ExaminedLink } from '../../inspect/routes/links.ts';
import { membersMeant, scopeChanges, unlinkChanges } from '../../inspect/routes/parting.ts';
import { addressFor } from '../../inspect/routes/placement.ts';
import { isSamePeer, type SessionSenders, senderList } from '../../inspect/routes/senders.ts';
import { groupedBy } from '../../model/collections.ts';
import type { Cure, CureStep } from '../../model/cure.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { type Address, type Session, targetFor } from '../../model/session.ts';
import { entriesFor, identityOf, isAmbiguous, type Member, membersOf, plainId } from '../../rules/identity-links.ts';
import { kindOf } from '../../rules/keys.ts';
import { route } from '../../rules/routing.ts';
import type { Installation } from '../../storage/installation.ts';
import { workspaceOf } from '../../storage/workspace.ts';

export interface People {
  sessionSenders: readonly SessionSenders[];
  links: readonly ExaminedLink[];
}

const directFrom = (channel: string, peerId: string): Address => ({ channel, peerId, chatType: 'direct' });

/** What these sessions spawned, and what that spawned. Each got its task from someone in the shared chat. */
function descendantsOf(roots: readonly Session[], sessions: readonly Session[]): Session[] {
  const family = new Map(roots.map((session) => [session.key, session]));
  const childrenOf = groupedBy(roots.length > 0 ? sessions : [], ({ row }) => row.spawnedBy);
  for (const key of family.keys()) for (const child of childrenOf.get(key) ?? []) family.set(child.key, child);
  return [...family.values()].slice(roots.length);
}

/** Works out the whole cure: the link, the scope, the resets and the notes. Only `unlink` says who is who. */
export class CrossTalkCures {
  readonly leaving: Member[];
  private readonly unlinked: Config;
  private readonly members: Member[];
  /** The sessions that hold, or may hold, what someone who leaves a link has said under it. */
  private readonly reached: SessionSenders[];

  constructor(
    private readonly installation: Installation,
    private readonly people: People,
    unlink: readonly string[],
  ) {
    const { config } = installation;
    this.leaving = unlink.flatMap((peer) => membersMeant(config, peer));
    this.unlinked = this.leaving.length > 0 ? config.with(unlinkChanges(config, this.leaving)) : config;
    this.members = membersOf(this.unlinked.settings);
    this.reached = this.leaving.length > 0 ? people.sessionSenders.filter((one) => this.wasReached(one)) : [];
  }

  /** For people who met in a session, or whom a link wrongly joins. */
  parting({ sessionKey }: Pick<Finding, 'sessionKey'>, link?: string): Cure | undefined {
    const here = this.people.sessionSenders.filter(({ session }) => session.key === sessionKey);
    const doubtful = this.doubtfulMembers(here, link);
    if (doubtful.length > 0) return { steps: [], question: this.questionAbout(doubtful) };
    const shared = [...new Set([...here.filter((one) => this.holdsSeveral(one)), ...this.reached])];
    const linked = membersOf(this.installation.config.settings).filter(({ name }) =>
      this.leaving.some((one) => one.name === name),
    );
    const addresses = [
      ...[...here, ...shared].flatMap(({ session, senders }) => senders.map((sender) => addressFor(session, sender))),
      ...linked.flatMap(({ channel, id }) => (channel ? directFrom(channel, id) : [])),
    ];
    return this.cure(
      addresses,
      shared.map(({ session }) => session),
    );
  }

  /** For an id that is listed under two names. */
  conflict(): Cure | undefined {
    const twice = this.members.filter((member) => isAmbiguous(entriesFor(member, this.members)));
    return twice.length > 0 ? { steps: [], question: this.questionAbout(twice) } : this.parting({});
  }

  /** For a config that lets strangers meet, whether or not they have. */
  scope(): Cure | undefined {
    const channels = Object.entries(this.unlinked.settings.channels ?? {});
    const addresses = channels.flatMap(([channel, { accounts = {} }]) =>
      [undefined, ...Object.keys(accounts)].flatMap((accountId) =>
        ['one', 'another'].map((id) => ({ ...directFrom(channel, id), accountId })),
      ),
    );
    const changes = scopeChanges(this.unlinked, this.installation.profile, addresses);
    return changes?.length ? { steps: [{ action: 'configure', changes }] } : undefined;
  }

  private cure(addresses: readonly Address[], shared: readonly Session[]): Cure | undefined {
    const { config, profile, detection } = this.installation;
    const scope = scopeChanges(this.unlinked, profile, addresses);
    const changes = [...unlinkChanges(config, this.leaving), ...(scope ?? [])];
    const isNative = detection.owner === 'native';
    const parting = (session: Session, abortRunning?: boolean): CureStep[] => {
      const target = targetFor(session);
      const reset: CureStep = { action: 'reset', target, partsPeople: true, abortRunning };
      return isNative ? [reset, { action: 'set-notes-aside', target }] : [reset];
    };
    // Sub-agents come first, or one might report into the fresh transcript.
    const steps = [
      ...descendantsOf(shared, this.installation.inputs.all).flatMap((session) => parting(session, true)),
      ...shared.flatMap((session) => parting(session)),
    ];
    const unlinked =
      this.leaving.length > 0 ? this.leaving.map(({ name, written }) => `${name}=${written}`) : undefined;
    if (changes.length > 0) steps.unshift({ action: 'configure', changes, unlinked });
    return scope && steps.length > 0 ? { steps, afterwards: this.filesToReview(shared) } : undefined;
  }

  /** The built-in engine writes only notes, each marked with its session. OpenClaw's model writes anywhere. */
  private filesToReview(shared: readonly Session[]): string | undefined {
    if (this.installation.detection.owner === 'native' || shared.length === 0) return undefined;
    const workspaces = new Set(shared.map(({ agentId }) => workspaceOf(this.installation, agentId)));
    const files = [...workspaces].flatMap((workspace) =>
      ['MEMORY.md', 'USER.md', 'memory/*.md'].map((name) => path.join(workspace, name)),
    );
    return t`Review by hand what the shared chat may have left in ${files.join(', ')}.`;
  }

  private holdsSeveral({ senders }: SessionSenders): boolean {
    return new Set(senders.map((sender) => identityOf(sender, this.members))).size > 1;
  }

  /** Where a release records no sender, every session that the link led them to counts. */
  private wasReached({ session, senders }: SessionSenders): boolean {
    if (kindOf(session.key, session.row) !== 'main') return false;
    const { config, profile } = this.installation;
    const isRecorded = senders.some(({ inferredFrom }) => !inferredFrom);
    return this.leaving.some((member) => {
      const sender = senders.find((one) => isSamePeer(one, member));
      const keyUnder = ({ settings }: Config): string | null =>
        route(addressFor(session, sender ?? member), settings, profile).sessionKey;
      if (sender && this.holdsSeveral({ session, senders })) return true;
      const mayHaveWritten = sender !== undefined || !isRecorded;
      return mayHaveWritten && keyUnder(config) === session.key && (!sender || keyUnder(this.unlinked) !== session.key);
    });
  }

  /** The entries of which only the operator can say whether they belong. */
  private doubtfulMembers(here: readonly SessionSenders[], name?: string): Member[] {
    const senders = here.flatMap((one) => one.senders);
    const stays = ({ name, written }: Member): boolean =>
      this.members.some((one) => one.name === name && one.written === written);
    const suspect = this.people.links.flatMap((link) => {
      const concerns =
        link.name === name || link.senders.some((member) => senders.some((one) => isSamePeer(one, member)));
      const left = link.verdict === 'suspect' && concerns ? link.senders.filter(stays) : [];
      const isTrusted = (member: Member): boolean => link.trusted.some((one) => isSamePeer(one, member));
      const named = left.filter(({ names }) => names.length > 0);
      return named.length > 1 && !named.every(isTrusted) ? left : [];
    });
    return [
      ...suspect,
      ...senders
        .map((sender) => entriesFor(sender, this.members))
        .filter(isAmbiguous)
        .flat(),
    ];
  }

  private questionAbout(doubtful: readonly Member[]): Cure['question'] {
    const senders = this.people.sessionSenders.flatMap((one) => one.senders);
    const choices = doubtful.map((member) => {
      const names = senders.find((one) => plainId(one.id) === plainId(member.id))?.names ?? [];
      const isFirst = entriesFor(member, this.members)[0]?.name === member.name;
      return {
        unlink: isFirst ? member.written : `${member.name}=${member.written}`,
        label: t`${senderList([{ ...member, names }])} is not "${member.name}"`,
      };
    });
    return {
      text: t`Only you can say who does not belong in the link.`,
      choices: [...new Map(choices.map((one) => [one.unlink, one])).values()],
    };
  }
}
