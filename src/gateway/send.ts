import { randomUUID } from 'node:crypto';
import { Failure } from '../model/errors.ts';
import { t } from '../model/language.ts';
import { textOf } from '../model/message.ts';
import { isInjected } from '../rules/turns/calls.ts';
import type { GatewayClient } from './client.ts';
import type { Delivery } from './delivery.ts';
import { unlessUnknown } from './errors.ts';
import type { GatewayEvent } from './events.ts';
import type { Answer, ChatEvent, ShownMessage } from './protocol.ts';
import { historyHead, type NamedSession, ownerParams } from './session.ts';

const TICK_MS = 50;
const TICKS_PER_LOOK = 10;
/** A session looks idle for a moment between two turns, and before a reply has been stored. */
const IDLE_LOOKS = 6;
/** While the run's own last event is still due. A gateway's first turn can take this long to start. */
const IDLE_LOOKS_BEFORE_ENDING = 60;
const HISTORY = { limit: 60, maxChars: 200_000 };

export interface MessageToSend {
  session: NamedSession;
  text: string;
  /** Without it the reply is only stored. */
  delivery?: Delivery;
}

export interface SendResult {
  /**
   * `unanswered`: it is in the history, with no reply. `followed`: it is not, and another run has replied since.
   * `dropped`: neither, and nothing is running or waiting.
   */
  status: 'answered' | 'aborted' | 'unanswered' | 'followed' | 'dropped';
  reply?: string;
}

function turnFailure(cause = t`no reason given`): Failure {
  const hint = /session initialization conflicted/.test(cause)
    ? t`The gateway's copy of the session is out of date. Leave it alone for a minute, or restart it, and send again.`
    : t`"clawscope logs" may say more.`;
  return new Failure('turn-failed', t`The gateway's turn failed: ${cause}`, hint);
}

/** One message on its way through a gateway. Its idempotency key is also the id of its run. */
export class Send {
  private readonly runId = randomUUID();
  private ending?: ChatEvent;
  /** No event ends a run that is queued or delivered, and none is replayed after a lost connection. */
  private isEndingDue: boolean;
  /** The session's latest reply under another run, since this one was queued. */
  private laterReply?: string;
  private idleLooks = 0;
  private wasStored = false;
  /** The newest message that was there before this one. */
  private lastBefore?: string;
  private readonly stopListening: () => void;

  constructor(
    private readonly client: GatewayClient,
    private readonly message: MessageToSend,
  ) {
    this.isEndingDue = message.delivery === undefined;
    // Events can overtake the answer to the call that caused them.
    this.stopListening = client.subscribe((event) => this.receive(event));
  }

  /** Resolves once the gateway has accepted the message. */
  async submit(): Promise<void> {
    const { session, text, delivery = { deliver: false } } = this.message;
    const before = await this.client.retrying(() => historyHead(this.client, session));
    this.lastBefore = before?.messages.at(-1)?.__openclaw?.id;
    let attempts = 0;
    await this.client.retrying(async () => {
      // A gateway that has restarted may have forgotten the key, but its history has not.
      if (attempts++ > 0 && (await this.history())?.messages.some((stored) => this.hasKey(stored))) return;
      await this.client.call('chat.send', { ...this.address, message: text, ...delivery, idempotencyKey: this.runId });
    });
  }

  /** The run's own last event if one comes, and otherwise what the history shows. */
  async outcome(): Promise<SendResult> {
    for (let tick = 1; !this.ending; tick++) {
      await this.client.pause(TICK_MS);
      if (tick % TICKS_PER_LOOK !== 0 || this.ending) continue;
      const history = await this.client.retrying(() => this.history());
      const outcome = !this.ending && this.outcomeIn(history);
      if (outcome) return outcome;
    }
    const { state, message, errorMessage } = this.ending;
    if (state === 'error') throw turnFailure(errorMessage);
    return { status: state === 'aborted' ? 'aborted' : 'answered', reply: message && textOf(message.content) };
  }

  close(): void {
    this.stopListening();
  }

  private get address(): object {
    return { sessionKey: this.message.session.key, ...ownerParams(this.message.session) };
  }

  private receive(event: GatewayEvent): void {
    if (event.type === 'connection') this.isEndingDue = false;
    if (event.type !== 'chat') return;
    const { runId, sessionKey, state, message } = event.chat;
    if (sessionKey === this.message.session.key) this.idleLooks = 0;
    if (runId === this.runId) {
      // A final without a message says "queued or steered". The reply then comes under some other run.
      if (state === 'final' && !message) this.isEndingDue = false;
      else if (['final', 'error', 'aborted'].includes(state)) this.ending ??= event.chat;
    } else if (sessionKey === this.message.session.key && state === 'final' && message && !this.isEndingDue) {
      this.laterReply = textOf(message.content);
    }
  }

  private outcomeIn(history: Answer<'chat.history'> | undefined): SendResult | undefined {
    const { messages = [], inFlightRun, pendingInputs } = history ?? {};
    const isPending = pendingInputs?.items.some(({ runId, state }) => runId === this.runId && state === 'queued');
    this.idleLooks = history?.sessionInfo?.hasActiveRun || isPending ? 0 : this.idleLooks + 1;
    // A turn with many tool calls pushes its own message out of the page.
    const since = this.sinceMessage(messages) ?? (this.wasStored ? messages : undefined);
    this.wasStored = since !== undefined;
    const reply = since?.find(({ role, stopReason }) => role === 'assistant' && stopReason && stopReason !== 'toolUse');
    if (reply && inFlightRun?.runId !== this.runId) return storedOutcome(reply);
    if (this.idleLooks < (this.isEndingDue ? IDLE_LOOKS_BEFORE_ENDING : IDLE_LOOKS)) return undefined;
    if (since) return { status: 'unanswered' };
    return this.laterReply === undefined ? { status: 'dropped' } : { status: 'followed', reply: this.laterReply };
  }

  private history(): Promise<Answer<'chat.history'> | undefined> {
    return this.client.call('chat.history', { ...this.address, ...HISTORY }).catch(unlessUnknown);
  }

  private hasKey({ idempotencyKey, __openclaw }: ShownMessage): boolean {
    return (idempotencyKey ?? __openclaw?.idempotencyKey)?.startsWith(this.runId) ?? false;
  }

  /** What follows this message. Once collected with others it has lost its key, and is known by its text. */
  private sinceMessage(messages: ShownMessage[]): ShownMessage[] | undefined {
    const start = this.lastBefore ? messages.findLastIndex(({ __openclaw }) => __openclaw?.id === this.lastBefore) : -1;
    const fresh = messages.slice(start + 1);
    const text = this.message.text.trim();
    const index = [
      fresh.findIndex((stored) => stored.role === 'user' && this.hasKey(stored)),
      fresh.findIndex((stored) => stored.role === 'user' && textOf(stored.content).includes(`\n${text}`)),
    ].find((found) => found >= 0);
    return index === undefined ? undefined : fresh.slice(index + 1);
  }
}

function storedOutcome(reply: ShownMessage): SendResult {
  if (reply.stopReason === 'error') throw turnFailure(reply.errorMessage ?? textOf(reply.content));
  const wasAborted = reply.stopReason === 'aborted' || (isInjected(reply) && 'openclawAbort' in reply);
  return { status: wasAborted ? 'aborted' : 'answered', reply: textOf(reply.content) };
}
