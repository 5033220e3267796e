import { setTimeout as sleep } from 'node:timers/promises';
import { asFailure, type Failure } from '../model/errors.ts';
import { t } from '../model/language.ts';
import type { Unsubscribe } from '../model/source.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { type GatewayRules, gatewayRules } from '../rules/profiles/gateway.ts';
import { CallSlots } from './call-slots.ts';
import { GatewaySocket } from './connection.ts';
import type { Endpoint } from './endpoint.ts';
import { NotNow, Unreachable, unanswered, unpaired } from './errors.ts';
import { eventsIn, type GatewayEvent } from './events.ts';
import { type Answer, grants, type Hello, type Method } from './protocol.ts';

/** How long a look at the gateway waits for it. Reading must not depend on a gateway that hangs. */
export const LOOK_MS = 3 * SECOND;
const FIRST_RETRY_MS = 250;
const SLOWEST_RETRY_MS = 8 * SECOND;
/** A gateway locks out an address that keeps sending a bad token. */
const REFUSED_RETRY_MS = 15 * SECOND;
/** Long enough for a restart on a small machine. */
const PATIENCE_MS = 2 * MINUTE;
/** A look that is still unanswered after this long, by a gateway that is otherwise alive, was lost. */
const LOST_LOOK_MS = 5 * MINUTE;
/** For a call that the gateway has no room for. A longer wait than this is the caller's to decide on. */
const NOT_NOW = { tries: 4, longestWaitMs: 5 * SECOND };

/** A gateway across its connections. It has no timer of its own: those who need it keep calling `connect`. */
export class GatewayClient {
  /** Why there is no connection. */
  failure?: Failure;
  /** When the gateway started, by this machine's clock. */
  startedAt?: number;
  /** Whether the latest attempt used the device key. Once it has been needed, every attempt does. */
  showsDevice = false;
  readonly slots = new CallSlots();
  release = '';
  private connection?: GatewaySocket;
  private attempt?: { ended: Promise<void>; endedOrSlow: Promise<void> };
  private tried = { endpoint: '', failures: 0, againAt: 0 };
  private readonly listeners = new Set<(event: GatewayEvent) => void>();
  private readonly closing = new AbortController();

  /** Asked for at each attempt: a gateway may come back on another port, or with another token. */
  constructor(private readonly locate: () => Endpoint) {}

  /** Undefined while there is no connection. */
  get hello(): Hello | undefined {
    return this.connection?.hello;
  }

  /** Those of the release that answered last. */
  get rules(): GatewayRules {
    return gatewayRules(this.release);
  }

  get isClosed(): boolean {
    return this.closing.signal.aborted;
  }

  subscribe(listener: (event: GatewayEvent) => void): Unsubscribe {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /**
   * Tries to connect, unless it is connected or backing off. The outcome is in `hello` and `failure`. A slow attempt
   * counts as failed while it goes on. `insist` ignores the backoff, and waits for the attempt's end.
   */
  async connect({ insist = false } = {}): Promise<void> {
    if (!this.attempt && !this.hello && !this.isClosed) {
      let onSlow = (): void => {};
      const slow = new Promise<void>((resolve) => {
        onSlow = resolve;
      });
      const ended = this.tryToConnect(insist, onSlow).finally(() => {
        this.attempt = undefined;
      });
      this.attempt = { ended, endedOrSlow: Promise.race([ended, slow]) };
    }
    await (insist ? this.attempt?.ended : this.attempt?.endedOrSlow);
  }

  async call<M extends Method>(method: M, params: object = {}, timeoutMs?: number): Promise<Answer<M>> {
    for (let tried = 1; ; tried++) {
      if (!this.connection?.hello) throw this.failure ?? new Unreachable(t`There is no connection to the gateway.`);
      try {
        return await this.connection.call(method, params, timeoutMs);
      } catch (error) {
        if (!(error instanceof NotNow) || tried >= NOT_NOW.tries || error.retryAfterMs > NOT_NOW.longestWaitMs)
          throw error;
        await this.pause(Math.max(error.retryAfterMs, FIRST_RETRY_MS * tried));
      }
    }
  }

  /** A call that only reads, and is made again and again. Only one of a method is in flight. */
  look<M extends Method>(method: M, params: object = {}, patienceMs = LOOK_MS): Promise<Answer<M>> {
    return this.slots.take(method, () => this.call(method, params, LOST_LOOK_MS), patienceMs);
  }

  /** Runs `work` again after a lost connection, so it has to be safe to repeat. */
  async retrying<T>(work: () => Promise<T>): Promise<T> {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      let wait = FIRST_RETRY_MS;
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof Unreachable) || Date.now() > deadline) throw error;
        if (error instanceof NotNow) wait = Math.max(wait, error.retryAfterMs);
      }
      await this.pause(wait);
      await this.connect();
    }
  }

  /** Fails once the client is closed, which ends every wait. */
  async pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.closing.signal });
  }

  close(): void {
    this.closing.abort();
    this.connection?.close();
  }

  private async tryToConnect(insist: boolean, onSlow: () => void): Promise<void> {
    let slowness: NodeJS.Timeout | undefined;
    try {
      const endpoint = this.locate();
      const named = JSON.stringify(endpoint);
      if (named !== this.tried.endpoint) this.tried = { endpoint: named, failures: 0, againAt: 0 };
      if (!insist && Date.now() < this.tried.againAt) return;
      slowness = setTimeout(() => {
        if (!this.hello) this.report(unanswered(endpoint));
        onSlow();
      }, LOOK_MS);
      const hello = await this.greet(endpoint);
      const uptime = hello.snapshot?.uptimeMs;
      [this.release, this.startedAt] = [hello.server.version, uptime === undefined ? undefined : Date.now() - uptime];
      // Without its events, changes show late. That is no reason to do without the gateway.
      if (grants(hello, 'operator.read')) await this.call('sessions.subscribe', {}, SECOND).catch(() => {});
      if (!this.hello) return;
      [this.failure, this.tried.failures] = [undefined, 0];
      this.emit({ type: 'connection' });
    } catch (error) {
      this.lose(asFailure(error));
    } finally {
      clearTimeout(slowness);
    }
  }

  /** Behind a published port, and before 2026.7, a token alone is let in and may do nothing. */
  private async greet(endpoint: Endpoint): Promise<Hello> {
    const needsDevice = endpoint.needsDevice || this.showsDevice;
    this.showsDevice = needsDevice && endpoint.deviceKeyFile !== undefined;
    this.connection = new GatewaySocket(
      { ...endpoint, needsDevice },
      {
        onEvent: (name, payload) => {
          for (const event of eventsIn(name, payload)) this.emit(event);
        },
        onGap: () => this.emit({ type: 'connection' }),
        onLost: () => this.lose(new Unreachable(t`The connection to the gateway at ${endpoint.url} was lost.`)),
      },
    );
    const hello = await this.connection.shakeHands();
    if (this.showsDevice || grants(hello, 'operator.read')) return hello;
    this.connection.close();
    if (endpoint.deviceKeyFile === undefined || this.isClosed) throw unpaired();
    return this.greet({ ...endpoint, needsDevice: true });
  }

  private lose(failure: Failure): void {
    this.connection?.close();
    const backoff = Math.min(FIRST_RETRY_MS * 2 ** this.tried.failures++, SLOWEST_RETRY_MS);
    const wait = failure instanceof Unreachable ? backoff : REFUSED_RETRY_MS;
    this.tried.againAt = Date.now() + Math.max(wait, failure instanceof NotNow ? failure.retryAfterMs : 0);
    this.report(failure);
  }

  private report(failure: Failure): void {
    const isNews = failure.message !== this.failure?.message;
    this.failure = failure;
    if (isNews) this.emit({ type: 'connection' });
  }

  private emit(event: GatewayEvent): void {
    for (const listener of this.listeners) listener(event);
  }
}
