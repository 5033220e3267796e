import fs from 'node:fs';
import type { ChannelReader } from '../../gateway/channels.ts';
import type { GatewayClient } from '../../gateway/client.ts';
import { type Endpoint, endpointAt, isListening, localUrl } from '../../gateway/endpoint.ts';
import { NEEDS_DEVICE, UNPAIRED, Unreachable } from '../../gateway/errors.ts';
import type { ModelCatalogue } from '../../gateway/models.ts';
import { grants } from '../../gateway/protocol.ts';
import type { GatewaySource } from '../../gateway/source.ts';
import { Refusal } from '../../model/errors.ts';
import type { GatewayHealth } from '../../model/health.ts';
import { t } from '../../model/language.ts';
import type { ActivityReport } from '../../model/queue.ts';
import type { ServedModel } from '../../rules/models/choice.ts';
import { findDeadGatewayLock, findGatewayLock, type GatewayLock } from '../../storage/gateway-lock.ts';
import type { Installation } from '../../storage/installation.ts';
import type { GatewayPresence } from '../access.ts';
import type { Backend, BackendHost } from '../backend.ts';
import { remoteUrl, serves, surroundingsOf } from './address.ts';
import type { GatewayBackend } from './backend.ts';
import { judgeHealth } from './health.ts';
import { CONNECTING, judgePresence, NOT_PAIRED_YET, NOT_SHOWN } from './presence.ts';

/** Finds the gateway that owns the state, and keeps a connection to it. */
export class GatewayLink {
  presence?: GatewayPresence;
  private client?: GatewayClient;
  private opening?: Promise<GatewayClient>;
  private writer?: GatewayBackend;
  private channels?: ChannelReader;
  private catalogue?: ModelCatalogue;
  /** When the connection to the owner was lost. */
  private lostAt?: number;
  private lock?: GatewayLock;
  private url?: string;
  private wasOwner = false;
  /** Pairing leaves a record in the gateway's state, so it waits for the first write. */
  private mayPair = false;
  private isClosed = false;

  constructor(
    private readonly installation: () => Installation,
    private readonly host: BackendHost,
    private readonly namedUrl?: string,
  ) {}

  /** `forWrite` tries at once, whatever the backoff says, and waits for a slow gateway. */
  async refresh({ forWrite = false } = {}): Promise<void> {
    this.mayPair ||= forWrite;
    this.look();
    const isExpected = this.isNamed || this.lock !== undefined || this.wasOwner || this.client?.hello !== undefined;
    if (!isExpected && !(this.url && (await isListening(this.url)))) {
      this.presence = undefined;
      return;
    }
    if (this.url && !this.isClosed) {
      // The handshake takes a while, and until it ends the engine must not look free to write.
      if (isExpected && !this.client) this.presence = { name: this.url, obstacle: CONNECTING };
      this.opening ??= this.open();
      await (await this.opening).connect({ insist: forWrite });
    }
    this.judge();
  }

  /** Synchronous, so that nothing comes between it and the write that it guards. */
  assertAbsent(): void {
    const lock = findGatewayLock(this.installation());
    const name = lock ? `pid ${lock.pid}` : this.presence?.name;
    if (name === undefined) return;
    const message = t`A gateway (${name}) has taken over this state, so its files are left alone.`;
    throw new Refusal('state-owned', message, t`Ask for it again: it then goes through the gateway.`);
  }

  /** A gateway that cannot be asked may be running turns all the same. */
  async activity(): Promise<ActivityReport | undefined> {
    if (!this.presence) return undefined;
    const mayAsk = this.isOurs() || (this.client?.hello ? this.lock !== undefined : this.wasOwner);
    if (mayAsk && this.writer) return this.writer.activity();
    const note = this.presence.obstacle?.reason ?? NOT_PAIRED_YET.reason;
    return { observable: false, note, sessions: [] };
  }

  /** Undefined where no gateway is to be expected. Cheap to ask often: the gateway itself is asked seldom. */
  async health(): Promise<GatewayHealth | undefined> {
    await this.refresh();
    const installation = this.installation();
    if (!this.presence && installation.detection.owner !== 'openclaw') return undefined;
    if (!this.presence && remoteUrl(installation) !== undefined)
      return { state: 'unasked', obstacle: NOT_SHOWN, channelDoubt: { why: NOT_SHOWN.reason } };
    const { client, lock, lostAt, isNamed, wasOwner, presence } = this;
    const canAsk = presence && client?.hello && grants(client.hello, 'operator.read');
    const told = canAsk ? await this.channels?.read() : undefined;
    const deadPid = canAsk || lock || this.remote ? undefined : findDeadGatewayLock(installation)?.pid;
    const health = judgeHealth({ presence, client, canAsk: !!canAsk, lock, lostAt, isNamed, wasOwner, deadPid });
    const why = health.state === 'absent' ? t`No gateway is running.` : (health.obstacle?.reason ?? CONNECTING.reason);
    return { ...health, ...(told ?? this.channels?.kept(why) ?? { channelDoubt: { why } }) };
  }

  async models(agentId: string): Promise<ServedModel[] | undefined> {
    await this.refresh();
    const hello = this.client?.hello;
    return this.presence && hello && grants(hello, 'operator.read') ? this.catalogue?.read(agentId) : undefined;
  }

  backend(): Backend {
    if (!this.writer) throw new Unreachable(t`There is no connection to the gateway.`);
    return this.writer;
  }

  unsent(): number {
    return this.writer?.unsent() ?? 0;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    (await this.opening)?.close();
  }

  private get remote(): GatewaySource | undefined {
    return this.installation().options.remote?.source as GatewaySource | undefined;
  }

  private get isNamed(): boolean {
    return this.namedUrl !== undefined || this.remote !== undefined;
  }

  private isOurs(): boolean {
    const hello = this.client?.hello;
    return hello !== undefined && (this.remote !== undefined || serves(hello, this.installation()));
  }

  /** No port is tried for native state: OpenClaw has never run there. */
  private look(): void {
    const installation = this.installation();
    this.lock = this.remote ? undefined : findGatewayLock(installation);
    const mayProbe = this.lock !== undefined || installation.detection.owner === 'openclaw';
    const found = mayProbe ? localUrl(surroundingsOf(installation, this.lock)) : undefined;
    const isAway = this.wasOwner && !this.lock;
    this.url = this.remote?.location ?? this.namedUrl ?? (isAway ? this.url : found);
  }

  private endpoint(): Endpoint {
    this.look();
    // Once the lock has gone, the port that it named is still this gateway's.
    const lockedPort = this.namedUrl === undefined ? Number(new URL(this.url ?? '').port) : this.lock?.port;
    const endpoint = endpointAt(this.url ?? '', { ...surroundingsOf(this.installation(), this.lock), lockedPort });
    const { deviceKeyFile } = endpoint;
    const hasDevice = deviceKeyFile !== undefined && (this.mayPair || this.isNamed || fs.existsSync(deviceKeyFile));
    return hasDevice ? endpoint : { ...endpoint, deviceKeyFile: undefined };
  }

  private async open(): Promise<GatewayClient> {
    const [{ GatewayClient }, { ChannelReader }, { ModelCatalogue }, { GatewayBackend }] = await Promise.all([
      import('../../gateway/client.ts'),
      import('../../gateway/channels.ts'),
      import('../../gateway/models.ts'),
      import('./backend.ts'),
    ]);
    const client = this.remote?.client ?? new GatewayClient(() => this.endpoint());
    this.client = client;
    this.catalogue = new ModelCatalogue(client);
    this.channels = new ChannelReader(client, () => this.installation().config.settings);
    this.writer = new GatewayBackend(client, this.installation, (event) => {
      // Another installation's gateway has sessions with the same keys.
      if (this.wasOwner) this.host.emit(event);
    });
    client.subscribe(({ type }) => {
      if (type !== 'connection') return;
      // A stranger that goes away is simply gone.
      if (this.presence || client.hello) this.judge();
      this.host.emit({ type: 'activity' });
    });
    return client;
  }

  private judge(): void {
    const { url, lock, isNamed, wasOwner } = this;
    const { hello, failure } = this.client ?? {};
    const isOurs = this.isOurs();
    const isOpen = this.installation().config.settings.gateway?.auth?.mode === 'none';
    const awaitsPairing =
      url && lock && !this.mayPair && (failure?.code === UNPAIRED || (isOpen && failure?.code === NEEDS_DEVICE));
    this.presence = awaitsPairing
      ? { name: url }
      : judgePresence({ url, lock, isNamed, wasOwner, hello, isOurs, failure });
    this.wasOwner ||= isOurs;
    this.lostAt = this.wasOwner && !hello ? (this.lostAt ?? Date.now()) : undefined;
  }
}
