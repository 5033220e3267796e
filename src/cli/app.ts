import { parseOverlay } from '../config/overlay.ts';
import { IGNORED_LINE, MISENCODED } from '../config/variables.ts';
import type { Controller } from '../control/controller.ts';
import type { EngineOptions } from '../control/engine/backend.ts';
import { Catalog } from '../inspect/catalog.ts';
import { isWholeName, openInScope, type RowsNeeded } from '../inspect/sessions/resolve.ts';
import type { Titles } from '../inspect/sessions/titles.ts';
import { BadInput, type Failure } from '../model/errors.ts';
import type { GatewayHealth } from '../model/health.ts';
import { t } from '../model/language.ts';
import type { ActivityReport } from '../model/queue.ts';
import type { Session } from '../model/session.ts';
import type { ListScope } from '../model/source.ts';
import { type Clock, parseTime } from '../model/time.ts';
import {
  closeInstallation,
  type Installation,
  type InstallationOptions,
  isStoredElsewhere,
  openInstallation,
  requireFiles,
} from '../storage/installation.ts';
import { textLines } from '../view/line.ts';
import { Output, type Terminal } from './output.ts';

export interface GlobalFlags {
  stateDir?: string;
  profile?: string;
  dev?: boolean;
  config?: string;
  agent?: string;
  rules?: string;
  set?: string[];
  at?: string;
  json?: boolean;
  yes?: boolean;
  readOnly?: boolean;
  gateway?: string;
  /** Set by the switcher, where the operator has chosen between a directory and the gateway that it names. */
  reads?: 'files' | 'gateway';
}

function clockFor(at: string | undefined): Clock {
  if (at === undefined) return Date.now;
  const time = parseTime(at, Date.now());
  if (time !== undefined) return () => time;
  throw new BadInput(
    'bad-time',
    t`--at "${at}" is not a time.`,
    t`Use ISO (2026-03-16T09:10Z) or an offset (+10m, -2h).`,
  );
}

/** The composition root: everything a command needs, each part made when it is first asked for. */
export class App {
  readonly output: Output;
  /** The clock for reading. Writes always use the real one. */
  readonly now: Clock;
  private scope?: ListScope;
  /** Why the local files stand in for a gateway elsewhere. */
  missedRemote?: Failure;
  private openedCatalog?: Promise<Catalog>;
  private openedController?: Promise<Controller>;

  constructor(
    readonly flags: GlobalFlags,
    readonly terminal: Terminal,
    /** A command may add to them until the engine is opened. */
    readonly engineOptions: EngineOptions = {},
  ) {
    this.output = new Output(terminal);
    this.now = clockFor(flags.at);
  }

  installationOptions(): InstallationOptions {
    const { stateDir, profile, dev, config, agent, rules, set = [] } = this.flags;
    const { env } = this.terminal;
    return {
      env,
      stateDir,
      profile: dev ? 'dev' : profile,
      configFile: config,
      agent,
      rules,
      overlays: set.map(parseOverlay),
    };
  }

  /** Spares a database the rows that the command does not need. */
  narrowTo(rows: RowsNeeded | undefined, name: unknown): void {
    if (rows === 'outlines') this.scope = rows;
    else if (rows && typeof name === 'string' && isWholeName(name)) this.scope = { about: [name] };
  }

  narrowToNewest(count: number): void {
    this.scope = { newest: count };
  }

  catalog(): Promise<Catalog> {
    this.openedCatalog ??= this.open().then((installation) => new Catalog(installation));
    return this.openedCatalog;
  }

  async installation(): Promise<Installation> {
    return (await this.catalog()).installation;
  }

  /** For text alone: JSON has the rows as they are. */
  async titles(shown?: readonly Session[]): Promise<Titles> {
    const installation = await this.installation();
    const { hasLostItsName, readTitles } = await import('../inspect/sessions/titles.ts');
    return readTitles(installation, this.flags.json ? [] : (shown ?? installation.sessions).filter(hasLostItsName));
  }

  async requireFiles(): Promise<void> {
    requireFiles(await this.installation());
  }

  controller(): Promise<Controller> {
    this.openedController ??= this.openController();
    return this.openedController;
  }

  /** What is running and waiting. Asks the gateway, if there is one. */
  async activity(): Promise<ActivityReport> {
    const [{ readActivity }, controller] = await Promise.all([
      import('../inspect/queue/activity.ts'),
      this.controller(),
    ]);
    await controller.refresh();
    return readActivity(await this.installation(), await controller.liveActivity());
  }

  async gatewayHealth(): Promise<GatewayHealth | undefined> {
    const health = await (await this.controller()).gatewayHealth();
    if (this.missedRemote?.code !== 'gateway-unreachable' || health?.state === 'up') return health;
    const { message: reason, hint } = this.missedRemote;
    return { state: 'silent', obstacle: { reason, hint }, channelDoubt: { why: reason } };
  }

  /** What is asked for afterwards is opened afresh. */
  async close(): Promise<void> {
    const [catalog, controller] = await Promise.all([this.openedCatalog, this.openedController]).catch(() => []);
    await controller?.close('finish');
    catalog?.stop();
    if (catalog) closeInstallation(catalog.installation);
    this.openedCatalog = this.openedController = undefined;
  }

  private async open(): Promise<Installation> {
    const options = this.installationOptions();
    const local = await openInScope(options, this.scope);
    for (const { code, severity, file, line, message, fix } of local.config.problems)
      if (code === IGNORED_LINE || (code === MISENCODED && severity !== 'info'))
        this.output.remark(textLines(`${file}:${line ?? 1}: ${message} ${fix}`, 'faint'));
    const { gateway: gatewayUrl, reads } = this.flags;
    const { env, settings } = local.config;
    const mayBeElsewhere =
      gatewayUrl !== undefined ||
      env.OPENCLAW_GATEWAY_URL ||
      settings.gateway?.mode === 'remote' ||
      isStoredElsewhere(local);
    if (!mayBeElsewhere || reads === 'files') return local;
    const { openRemote } = await import('../control/gateway/remote.ts');
    const { remote, missed } = await openRemote(local, { gatewayUrl, insists: reads === 'gateway' });
    const isNews = missed?.message !== this.missedRemote?.message;
    this.missedRemote = missed;
    if (missed && isNews && !isStoredElsewhere(local))
      this.output.remark(textLines(t`${missed.message} ${missed.hint} Showing the local files instead.`, 'warn'));
    return remote ? openInstallation({ ...options, remote }, local) : local;
  }

  private async openController(): Promise<Controller> {
    const [{ Controller }, catalog] = await Promise.all([import('../control/controller.ts'), this.catalog()]);
    const installation = (): Installation => catalog.installation;
    return new Controller({
      installation,
      readOnly: this.flags.readOnly ?? false,
      supposesTime: this.flags.at !== undefined,
      gatewayUrl: this.flags.gateway,
      openEngine: async (host) =>
        (await import('../control/engine/backend.ts')).openEngineBackend(installation, host, this.engineOptions),
    });
  }
}
