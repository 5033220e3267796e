import fs from 'node:fs';
import { asFailure, BadInput, Refusal } from '../model/errors.ts';
import type { GatewayHealth } from '../model/health.ts';
import { t } from '../model/language.ts';
import type { ActivityReport } from '../model/queue.ts';
import type { Session } from '../model/session.ts';
import type { Unsubscribe } from '../model/source.ts';
import type { StandingPrompt } from '../model/standing-prompt.ts';
import { modelOf } from '../rules/model.ts';
import type { ServedModel } from '../rules/models/choice.ts';
import type { Installation } from '../storage/installation.ts';
import { assertStillThere } from '../storage/write/files.ts';
import { type Access, decideAccess } from './access.ts';
import {
  type Backend,
  type BackendHost,
  type ControlEvent,
  changedMeanwhile,
  isAmendment,
  type Prepared,
  type SessionWrite,
  type Write,
  type WritePlan,
  type WriteResult,
} from './backend.ts';
import { GatewayLink } from './gateway/link.ts';
import { aimOf, recordWrite } from './record.ts';

interface ControllerOptions {
  /** The latest look at the state. */
  installation(): Installation;
  readOnly: boolean;
  /** Whether what is shown is of another time than now. */
  supposesTime?: boolean;
  gatewayUrl?: string;
  /** Makes the built-in engine, when the first write needs it. */
  openEngine(host: BackendHost): Promise<Backend>;
}

/** A write that has passed every check but the operator's. */
export interface Proposal extends Omit<WritePlan, 'askBecause'> {
  write: Write;
  via: 'engine' | 'gateway';
  /** The way it takes, for the question. */
  route: string;
  needsConfirmation: boolean;
  /** Which directory it was planned in, if there was one. */
  directory?: string;
}

/** Differs once another directory has taken the name. */
function identityOf({ paths }: Installation): string | undefined {
  const stats = fs.statSync(paths.stateDir, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.dev}:${stats.ino}`;
}

/** The one door for writes: `propose`, ask if need be, `perform`. */
export class Controller {
  /** Answers questions that come up during a turn of this process. Any process can, with `answerQuestion`. */
  ask: BackendHost['ask'] = async () => undefined;
  private readonly listeners = new Set<(event: ControlEvent) => void>();
  private readonly gateway: GatewayLink;
  private readonly confirmed = new Set<Promise<unknown>>();
  private engine?: Backend;
  private opening?: Promise<Backend>;

  private readonly host: BackendHost = {
    emit: (event) => {
      for (const listener of this.listeners) listener(event);
    },
    ask: (question, signal) => this.ask(question, signal),
    assertNoGateway: () => this.gateway.assertAbsent(),
  };

  constructor(private readonly options: ControllerOptions) {
    this.gateway = new GatewayLink(options.installation, this.host, options.gatewayUrl);
  }

  subscribe(listener: (event: ControlEvent) => void): Unsubscribe {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** As of the last `refresh`. */
  access(readOnly = this.options.readOnly): Access {
    const { detection, can } = this.options.installation();
    return decideAccess({ readOnly, owner: detection.owner, can, gateway: this.gateway.presence });
  }

  /** CallSlots for a gateway again, and connects if there is one. Cheap when nothing has changed. */
  async refresh(): Promise<Access> {
    await this.gateway.refresh();
    return this.access();
  }

  /** What a connected gateway says is running and waiting. */
  liveActivity(): Promise<ActivityReport | undefined> {
    return this.gateway.activity();
  }

  gatewayHealth(): Promise<GatewayHealth | undefined> {
    return this.gateway.health();
  }

  /** The windows that a running gateway knows. */
  servedModels(agentId: string): Promise<ServedModel[] | undefined> {
    return this.gateway.models(agentId);
  }

  /** What a preview needs and no transcript holds: the engine's system prompt and tools, or a gateway's windows. */
  async promptFacts(session: Session): Promise<{ standing?: StandingPrompt; served?: ServedModel[] }> {
    const installation = this.options.installation();
    const { config, profile, detection } = installation;
    if (detection.owner === 'native' && profile.pruning.fidelity === 'exact')
      return { standing: (await import('../engine/turn/system-prompt.ts')).standingPromptOf(installation, session) };
    const isDescribed = modelOf(session, config, profile).windowSource === 'config';
    return isDescribed ? {} : { served: await this.servedModels(session.agentId) };
  }

  /** Changes nothing. A `dryRun` is planned under `--read-only` too, and does not pair with a gateway. */
  async propose(write: Write, { dryRun = false } = {}): Promise<Proposal> {
    const { via, route, asksFirst } = await this.writableAccess(dryRun);
    // Whether an undo would mix people is judged by the routes.
    if (write.action === 'undo' && !dryRun) this.assertNothingSupposed();
    const directory = identityOf(this.options.installation());
    const { effects, askBecause, diff, basis, isNeedless } = await this.prepare(via, write);
    const reasons = askBecause ? [t`${askBecause} asks for your permission.`] : [];
    const needsConfirmation = !isNeedless && (asksFirst || askBecause !== undefined || isAmendment(write));
    return {
      write,
      via,
      route,
      effects: [...effects, ...reasons],
      diff,
      basis,
      isNeedless,
      needsConfirmation,
      directory,
    };
  }

  /** A write that rests on a finding must rest on a real one. */
  assertNothingSupposed(): void {
    if (!this.options.supposesTime && !this.options.installation().options.overlays?.length) return;
    const message = t`What is found under --set or --at may not be real, so nothing is written on the strength of it.`;
    throw new BadInput('bad-usage', message, t`Leave them out. "clawscope fix --dry-run" shows the plan under them.`);
  }

  get hasConfirmedWrites(): boolean {
    return this.confirmed.size > 0;
  }

  /** For several writes that one answer confirmed. `close` waits for them. */
  toTheEnd<T>(writes: () => Promise<T>): Promise<T> {
    const running = writes().finally(() => this.confirmed.delete(running));
    this.confirmed.add(running);
    return running;
  }

  /** With `ifUnchanged`, a session that has changed since the proposal is refused. An amendment's always is. */
  async perform({ write, via, basis, directory }: Proposal, { ifUnchanged = false } = {}): Promise<WriteResult> {
    const record = { ...aimOf(write), action: write.action, route: via };
    const installation = this.options.installation();
    if (directory !== undefined && directory !== identityOf(installation)) {
      assertStillThere(installation.paths.stateDir);
      throw changedMeanwhile(installation.paths.stateDir);
    }
    const now = await this.writableAccess();
    if (now.via !== via) {
      throw new Refusal(
        'route-changed',
        t`Nothing was done: writes now go through ${now.route}.`,
        t`Ask for it again.`,
      );
    }
    try {
      const prepared = ifUnchanged || isAmendment(write) ? await this.prepare(via, write) : undefined;
      if (prepared && prepared.basis !== basis) throw changedMeanwhile(record.sessionKey ?? record.target ?? 'it');
      const result = await (prepared?.perform() ?? (await this.backend(via)).perform(write as SessionWrite));
      const { sessionKey = record.sessionKey, status: outcome, traceId } = result;
      recordWrite(this.options.installation(), { ...record, sessionKey, outcome, traceId });
      return result;
    } catch (error) {
      const outcome = error instanceof Refusal ? 'refused' : 'failed';
      recordWrite(this.options.installation(), { ...record, outcome, error: asFailure(error).code });
      throw error;
    }
  }

  /** In native state: rebuilds a lost store or row, and from then on runs what a process accepted and left. */
  async recover(): Promise<void> {
    const access = await this.refresh();
    if (access.via === 'engine' && !access.asksFirst) await (await this.backend('engine')).recover?.();
  }

  runningHere(): string[] {
    return this.engine?.runningHere() ?? [];
  }

  /** How many writes are held back for a gateway, and would be lost with this process. */
  unsent(): number {
    return this.gateway.unsent();
  }

  async close(mode: 'finish' | 'abort'): Promise<void> {
    await Promise.allSettled(this.confirmed);
    await this.gateway.close();
    await this.engine?.close(mode);
  }

  private async prepare(via: Proposal['via'], write: Write): Promise<Prepared> {
    const backend = await this.backend(via);
    if (isAmendment(write)) return backend.prepare(write);
    return { ...(await backend.plan(write)), perform: () => backend.perform(write) };
  }

  private async writableAccess(dryRun = false): Promise<Exclude<Access, { via: 'none' }>> {
    await this.gateway.refresh({ forWrite: !this.options.readOnly && !dryRun });
    const access = this.access(this.options.readOnly && !dryRun);
    if (access.via === 'none') throw new Refusal(access.code, access.reason, access.hint);
    return access;
  }

  private async backend(via: Proposal['via']): Promise<Backend> {
    if (via === 'gateway') return this.gateway.backend();
    this.opening ??= this.options.openEngine(this.host);
    try {
      this.engine = await this.opening;
      return this.engine;
    } catch (error) {
      this.opening = undefined;
      throw error;
    }
  }
}
