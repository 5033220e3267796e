import { NotFound, Refusal } from '../../model/errors.ts';
import { fold } from '../../model/lenient.ts';
import type { Session } from '../../model/session.ts';
import { mainKey } from '../../rules/keys.ts';
import { type Party, whyUnreachable } from '../../rules/visibility.ts';
import { closeInstallation, openInstallation } from '../../storage/installation.ts';
import type { SessionFiles } from '../sessions/session-files.ts';

/** The sessions as one agent's tools find them. No session tool gets at one in any other way. */
export class Reach {
  private readonly parents: Map<string, string | undefined>;

  private constructor(
    private readonly caller: SessionFiles,
    private readonly sessions: Session[],
  ) {
    this.parents = new Map(sessions.map(({ key, row }) => [key, row.spawnedBy]));
  }

  /** Takes a look of its own: the operator's may be old, or narrowed by `--agent`. */
  static async of(caller: SessionFiles): Promise<Reach> {
    const installation = await openInstallation({ ...caller.installation.options, agent: undefined });
    closeInstallation(installation);
    return new Reach(caller, installation.sessions);
  }

  visible(): Session[] {
    return this.sessions.filter((session) => this.obstacle(this.partyOf(session)) === undefined);
  }

  /** By key, session id or label, or `main`. */
  find(name: string): Session {
    const { agentId, installation } = this.caller;
    const wanted =
      fold(name) === 'main' ? mainKey(agentId, installation.config.settings, installation.profile) : fold(name);
    const isNamed = ({ key, row }: Session): boolean =>
      wanted !== '' && [key, row.sessionId, row.label].map(fold).includes(wanted);
    const found = this.visible().filter(isNamed);
    const session = found.find((one) => one.agentId === agentId) ?? found[0] ?? this.sessions.find(isNamed);
    if (!session)
      throw new NotFound('session-not-found', `There is no session "${name}".`, 'sessions_list gives the keys.');
    this.assertReachable(this.partyOf(session), name);
    return session;
  }

  /** It is called by `name`, as its key would tell who is behind a label. */
  assertReachable(target: Party, name: string = target.key): void {
    const obstacle = this.obstacle(target);
    if (obstacle)
      throw new Refusal('unreachable', `${name} is out of reach: ${obstacle}.`, 'Only the operator can change that.');
  }

  /** The sessions that spawned this one, the nearest first. */
  ancestorsOf(key: string): string[] {
    const ancestors: string[] = [];
    for (let at = this.parents.get(key); at !== undefined && !ancestors.includes(at); at = this.parents.get(at))
      ancestors.push(at);
    return ancestors;
  }

  private partyOf({ key, agentId }: Session): Party {
    return { key, agentId, ancestors: this.ancestorsOf(key) };
  }

  private obstacle(target: Party): string | undefined {
    return whyUnreachable(this.caller, target, this.caller.installation.config.settings);
  }
}
