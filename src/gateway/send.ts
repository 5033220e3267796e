import { randomUUID } from 'node:crypto';
import { Failure } from '../model/errors.ts';
import { isInjected, textOf } from '../model/message.ts';
import type { GatewayClient } from './client.ts';
import type { Delivery } from './delivery.ts';
import type { Answer, ChatEvent, ShownMessage } from './protocol.ts';

const TICK_MS = 50;
const TICKS_PER_LOOK = 10;
/** A session looks idle for a moment between two turns, and before a reply has been stored. */
const IDLE_LOOKS = 6;
const HISTORY = { limit: 60, maxChars: 200_000 };

export interface Outgoing {
  sessionKey: string;
  text: string;
  /** Without it the reply is only stored. */
  delivery?: Delivery;
}

export interface Outcome {
  /** `unanswered`: it is in the history, with no reply. `dropped`: it is not, and nothing is running or waiting. */
  status: 'answered' | 'aborted' | 'unanswered' | 'dropped';
  reply?: string;
}

const turnFailure = (cause = 'no reason given'): Failure =>
  new Failure('turn-failed', `The gateway's turn failed: ${cause}`, '"clawscope logs" may say more.');

/** One message on its way through a gateway. Its idempotency key is also the id of its run. */
export class Send {
  private readonly runId = randomUUID();
  private ending?: ChatEvent;
  /** The newest message that was there before this one. */
  private lastBefore?: string;
  private readonly stopListening: () => void;

  constructor(
    private readonly client: GatewayClient,
    private readonly message: Outgoing,
  ) {
    // Events can overtake the answer to the call that caused them.
    this.stopListening = client.subscribe((event) => {
      if (event.type !== 'chat' || event.chat.runId !== this.runId) return;
      const { state, message } = event.chat;
      // A final without a message says "queued or steered". The reply then comes under some other run.
      if (state === 'error' || state === 'aborted' || (state === 'final' && message)) this.ending ??= event.chat;
    });
  }

  /** Resolves once the gateway has accepted the message. */
  async submit(): Promise<void> {
    const { sessionKey, text, delivery = { deliver: false } } = this.message;
    const { messages } = await this.client.call('chat.history', { sessionKey, limit: 1, maxChars: 1 });
    this.lastBefore = messages.at(-1)?.__openclaw?.id;
    let attempts = 0;
    await this.client.retrying(async () => {
      // A gateway that has restarted may have forgotten the key, but its history has not.
      if (attempts++ > 0 && (await this.history()).messages.some((stored) => this.hasKey(stored))) return;
      await this.client.call('chat.send', { sessionKey, message: text, ...delivery, idempotencyKey: this.runId });
    });
  }

  /** The run's own last event if one comes, and otherwise what the history shows. */
  async outcome(): Promise<Outcome> {
    let idleLooks = 0;
    for (let tick = 1; !this.ending; tick++) {
      await this.client.pause(TICK_MS);
      if (tick % TICKS_PER_LOOK !== 0 || this.ending) continue;
      const { messages, sessionInfo, inFlightRun, pendingInputs } = await this.client.retrying(() => this.history());
      if (this.ending) break;
      const isPending = pendingInputs?.items.some(({ runId, state }) => runId === this.runId && state === 'queued');
      idleLooks = sessionInfo?.hasActiveRun || isPending ? 0 : idleLooks + 1;
      const since = this.sinceMessage(messages);
      const reply = since?.find(
        ({ role, stopReason }) => role === 'assistant' && stopReason && stopReason !== 'toolUse',
      );
      if (reply && inFlightRun?.runId !== this.runId) return storedOutcome(reply);
      if (idleLooks >= IDLE_LOOKS) return { status: since ? 'unanswered' : 'dropped' };
    }
    const { state, message, errorMessage } = this.ending;
    if (state === 'error') throw turnFailure(errorMessage);
    return { status: state === 'aborted' ? 'aborted' : 'answered', reply: message && textOf(message.content) };
  }

  close(): void {
    this.stopListening();
  }

  private history(): Promise<Answer<'chat.history'>> {
    return this.client.call('chat.history', { sessionKey: this.message.sessionKey, ...HISTORY });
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

function storedOutcome(reply: ShownMessage): Outcome {
  if (reply.stopReason === 'error') throw turnFailure(reply.errorMessage ?? textOf(reply.content));
  const wasAborted = reply.stopReason === 'aborted' || (isInjected(reply) && 'openclawAbort' in reply);
  return { status: wasAborted ? 'aborted' : 'answered', reply: textOf(reply.content) };
}
