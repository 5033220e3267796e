import type WebSocket from 'ws';
import { version } from '../../package.json';
import { Failure } from '../model/errors.ts';
import { t } from '../model/language.ts';
import { parseJson } from '../model/lenient.ts';
import { SECOND } from '../model/time.ts';
import { deviceProof } from './device.ts';
import { dial, whyNotDialled } from './dial.ts';
import type { Endpoint } from './endpoint.ts';
import { failureOf, otherProtocol, Unreachable, unanswered } from './errors.ts';
import {
  ANSWERS,
  type Answer,
  type Challenge,
  challengeSchema,
  frameSchema,
  type Hello,
  type Method,
  PROTOCOL,
  SCOPES,
} from './protocol.ts';

const HANDSHAKE_MS = 10 * SECOND;
const CALL_MS = 60 * SECOND;
const DEFAULT_TICK_MS = 30 * SECOND;
/** Two missed ticks, and some slack. */
const SILENT_TICKS = 2.5;
const CHALLENGE = 'connect.challenge';
/** The close codes of a protocol error and of a policy violation. */
const REFUSALS = [1002, 1008];

/** The id and the mode come from closed lists. This pair keeps its scopes on loopback without being paired. */
const CLIENT = { id: 'cli', mode: 'cli', displayName: 'clawscope', version, platform: process.platform };

interface ConnectionListener {
  onEvent(event: string, payload: unknown): void;
  /** The gateway has dropped events, as it does for a client that reads too slowly. */
  onGap(): void;
  /** Only after a handshake that succeeded. */
  onLost(): void;
}

interface Pending {
  resolve(payload: unknown): void;
  reject(failure: Failure): void;
  method?: Method;
  timer?: NodeJS.Timeout;
}

/** One socket, from its handshake to its end. */
export class GatewaySocket {
  hello?: Hello;
  private readonly socket: WebSocket;
  private readonly pending = new Map<string, Pending>();
  private requests = 0;
  private lastSeq?: number;
  private ended?: Failure;
  private silence: NodeJS.Timeout;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly listener: ConnectionListener,
  ) {
    this.socket = dial(endpoint)
      .on('message', (data) => this.receive(parseJson(data.toString())))
      .on('error', (error) => this.end(whyNotDialled(error, endpoint)))
      .on('close', (code, reason) => this.end(this.whyClosed(code, reason.toString())));
    this.silence = this.endAfter(HANDSHAKE_MS);
  }

  /** No credential is sent until the other side has shown itself to be a gateway, with its challenge. */
  async shakeHands(): Promise<Hello> {
    try {
      const challenge = await new Promise((resolve, reject) => this.pending.set(CHALLENGE, { resolve, reject }));
      const hello = await this.call('connect', this.connectParams(challenge as Challenge));
      if ((hello.protocol ?? PROTOCOL) !== PROTOCOL) throw otherProtocol(hello.protocol);
      if (this.ended) throw this.ended;
      this.hello = hello;
      clearTimeout(this.silence);
      this.silence = this.endAfter(SILENT_TICKS * (hello.policy?.tickIntervalMs ?? DEFAULT_TICK_MS));
      return hello;
    } catch (error) {
      this.close();
      throw error;
    }
  }

  async call<M extends Method>(method: M, params: object, timeoutMs = CALL_MS): Promise<Answer<M>> {
    if (this.ended) throw this.ended;
    const id = `${++this.requests}`;
    const payload = await new Promise((resolve, reject) => {
      const giveUp = (): void => this.take(id)?.reject(new Unreachable(t`The gateway did not answer ${method}.`));
      this.pending.set(id, { resolve, reject, method, timer: setTimeout(giveUp, timeoutMs) });
      this.socket.send(JSON.stringify({ type: 'req', id, method, params }));
    });
    const answer = ANSWERS[method].safeParse(payload);
    if (answer.success) return answer.data as Answer<M>;
    const message = t`The gateway's answer to ${method} has a shape that clawscope does not know.`;
    throw new Failure('gateway-answer', message, t`A newer clawscope may know it.`);
  }

  close(): void {
    this.hello = undefined;
    this.end(new Unreachable(t`The connection to the gateway was closed.`));
  }

  private connectParams(challenge: Challenge): object {
    const { credentials, deviceKeyFile, needsDevice } = this.endpoint;
    const claim = { client: CLIENT, role: 'operator', scopes: SCOPES, auth: credentials };
    const device = needsDevice && deviceKeyFile ? deviceProof(deviceKeyFile, claim, challenge) : undefined;
    return { minProtocol: PROTOCOL, maxProtocol: PROTOCOL, ...claim, caps: ['tool-events'], device };
  }

  private receive(json: unknown): void {
    const { data: frame } = frameSchema.safeParse(json);
    if (!frame || this.ended) return;
    if (this.hello) this.silence.refresh();
    if (frame.type === 'res') {
      const { resolve, reject, method } = this.take(frame.id) ?? {};
      if (frame.ok) resolve?.(frame.payload);
      else if (method) reject?.(failureOf(method, frame.error ?? { message: t`no reason given` }, this.endpoint));
    } else if (frame.event !== CHALLENGE) {
      const { seq } = frame;
      if (seq !== undefined && seq > (this.lastSeq ?? seq) + 1) this.listener.onGap();
      this.lastSeq = seq ?? this.lastSeq;
      this.listener.onEvent(frame.event, frame.payload);
    } else {
      const { data: challenge } = challengeSchema.safeParse(frame.payload);
      if (challenge) this.take(CHALLENGE)?.resolve(challenge);
    }
  }

  /** A refused handshake may come as a close frame alone. */
  private whyClosed(code: number, reason: string): Failure {
    return !this.hello && REFUSALS.includes(code)
      ? failureOf('connect', { message: reason || t`no reason given` }, this.endpoint)
      : new Unreachable(t`The gateway at ${this.endpoint.url} closed the connection.`);
  }

  private take(id: string): Pending | undefined {
    const pending = this.pending.get(id);
    this.pending.delete(id);
    clearTimeout(pending?.timer);
    return pending;
  }

  private endAfter(ms: number): NodeJS.Timeout {
    return setTimeout(() => this.end(unanswered(this.endpoint)), ms);
  }

  private end(failure: Failure): void {
    if (this.ended) return;
    this.ended = failure;
    clearTimeout(this.silence);
    this.socket.terminate();
    if (this.hello) this.listener.onLost();
    for (const id of [...this.pending.keys()]) this.take(id)?.reject(failure);
  }
}
