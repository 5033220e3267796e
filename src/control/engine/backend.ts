import fs from 'node:fs';
import { Engine } from '../../engine/engine.ts';
import { strategyOf } from '../../engine/memory/strategy.ts';
import { KeyTaken } from '../../engine/queue/dispatcher.ts';
import { newItem } from '../../engine/queue/queueing.ts';
import { stopSession } from '../../engine/queue/stopping.ts';
import { logDormancy } from '../../engine/sessions/dormancy.ts';
import { queueText, sendText, statusText } from '../../engine/sessions/status-text.ts';
import { mendStores } from '../../engine/sessions/store-repair.ts';
import { wordedFor } from '../../engine/turn/replies.ts';
import type { Provider } from '../../llm/provider.ts';
import type { Amendment } from '../../model/cure.ts';
import { hasWork, type Outcome } from '../../model/inbox.ts';
import { inEnglish, t, translated } from '../../model/language.ts';
import { deliveryOf } from '../../model/session.ts';
import { type Clock, SECOND } from '../../model/time.ts';
import type { Installation } from '../../storage/installation.ts';
import { assertStillThere } from '../../storage/write/files.ts';
import { transcriptVersionOf } from '../amendments/frame.ts';
import { prepareOnFiles } from '../amendments/index.ts';
import type { Backend, BackendHost, Prepared, SessionWrite, WritePlan, WriteResult } from '../backend.ts';
import { type Intent, intentOf } from './intent.ts';
import { planOf } from './plan.ts';

export interface EngineOptions {
  /** Answers in place of the configured model, in native state only. */
  script?: Provider;
  /** Dates what is stored and decides resets. Debounce and timeouts always take real time. */
  now?: Clock;
  /** Given this, the process runs only what it waits for, and leaves the rest to a process that this starts. */
  startRunner?(): void;
  /** The process is there to run turns, so it takes up unfinished ones at once, and finishes them before it ends. */
  isServer?: boolean;
}

const UPKEEP_MS = SECOND;
/** Time for a runner to get its leases, before work that is still left gets another. */
const RUNNER_START_MS = 3 * SECOND;

/** What the operator could not tell from the reply. */
function remarksOn({ row, items }: Intent, { reply, sessionId }: Outcome, hadTranscript: boolean): string[] {
  if (reply === undefined) return [];
  const { channel } = deliveryOf(row);
  const isPosted = items.some(({ replyTo }) => replyTo);
  const wasReset = items.length === 1 && hadTranscript && row.sessionId !== sessionId;
  return [
    ...(wasReset ? [t`The session was reset before this message.`] : []),
    ...(isPosted ? [t`The reply is in the outbox, for ${channel}.`] : []),
    ...(channel && !isPosted ? [t`The reply is stored, not delivered to ${channel}.`] : []),
  ];
}

class EngineBackend implements Backend {
  private hasWritten = false;
  private runnerStartedAt = -Infinity;
  private hadState = false;
  private timer?: NodeJS.Timeout;
  private recovered?: Promise<void>;

  constructor(
    private readonly engine: Engine,
    private readonly options: EngineOptions,
  ) {
    engine.lanes.isVisiting = options.startRunner !== undefined;
  }

  async plan(write: SessionWrite): Promise<WritePlan> {
    const intent = await this.intentOf(write);
    const isIdle = !hasWork(this.engine.inboxOf(intent.files).read());
    return {
      ...(await planOf(intent, this.engine)),
      basis: isIdle ? transcriptVersionOf(intent.files, intent.row) : intent.row.sessionId,
    };
  }

  prepare(write: Amendment): Promise<Prepared> {
    return prepareOnFiles(this.engine, write);
  }

  recover(): Promise<void> {
    this.timer ??= setInterval(() => this.upkeep(), UPKEEP_MS).unref();
    this.recovered ??= mendStores(this.engine.host)
      .then(() => (this.options.isServer ? this.upkeep() : undefined))
      .catch((error) => {
        this.recovered = undefined;
        throw error;
      });
    return this.recovered;
  }

  perform(write: SessionWrite): Promise<WriteResult> {
    return this.attempt(write).catch((error) =>
      error instanceof KeyTaken ? this.perform(write) : Promise.reject(error),
    );
  }

  private async attempt(write: SessionWrite): Promise<WriteResult> {
    const { engine } = this;
    await this.recover();
    const intent = await this.intentOf(write);
    await planOf(intent, engine);
    const { files, row, command, items, cutsIn, soleChat, origin, messageId } = intent;
    const { wait = true, detach = false, onAccepted } = 'wait' in write ? write : {};
    this.hasWritten = true;
    engine.lanes.isVisiting = detach || this.options.startRunner !== undefined;
    this.logDormancy();
    const hadTranscript = row.sessionId !== undefined && files.transcript(row).size() !== undefined;
    const mode = wait ? 'wait' : 'start';
    const outcome = command
      ? await engine.answerAside(files, newItem('message', '', origin, { messageId }), () => this.obey(intent, command))
      : await engine.submit(files, { items, cutsIn, soleChat, mode, onAccepted });
    if (!engine.lanes.isVisiting && !this.options.isServer) engine.resume();
    const remarks = write.action === 'send' && !command ? remarksOn(intent, outcome, hadTranscript) : [];
    const note = [outcome.note, ...remarks].filter(Boolean).join(' ');
    return {
      sessionKey: files.key,
      sessionId: outcome.sessionId ?? (outcome.status === 'accepted' ? undefined : row.sessionId),
      status: outcome.status,
      reply: outcome.reply,
      traceId: outcome.traceId,
      note: note || undefined,
    };
  }

  runningHere(): string[] {
    return this.engine.lanes.keys();
  }

  async close(mode: 'finish' | 'abort'): Promise<void> {
    clearInterval(this.timer);
    await this.engine.lanes.close(mode);
    this.runnerStartedAt = -Infinity;
    if (!this.mayTakeOver()) return;
    if (this.options.isServer) await this.engine.finishAll();
    else if (this.hasWritten && this.engine.lanes.isVisiting) this.upkeep();
  }

  /** The first write may make the state directory. One that was there and has gone is not made again. */
  private intentOf(write: SessionWrite): Promise<Intent> {
    const { paths, hasState } = this.engine.host.installation();
    this.hadState ||= hasState && fs.existsSync(paths.stateDir);
    if (this.hadState) assertStillThere(paths.stateDir);
    return intentOf(write, this.engine.host);
  }

  /** These commands never wait behind a turn. */
  private async obey({ files, origin }: Intent, command: NonNullable<Intent['command']>): Promise<Outcome> {
    const { engine } = this;
    if (command.name === 'stop') return stopSession(engine.lanes, files);
    let row = await files.row();
    if (command.name === 'status')
      return {
        status: 'done',
        reply: await wordedFor(origin, files, () => statusText(files, row, engine.inboxOf(files).read())),
      };
    if (command.patch) {
      const item = newItem('create', '', origin);
      if (row.sessionId === undefined) await engine.submit(files, { items: [item], mode: 'wait' });
      row = await files.choose(command.patch);
      files.log('session.changed', item, command.patch);
    }
    const warning = command.warning && inEnglish(command.warning);
    const say = (): string =>
      [(command.name === 'queue' ? queueText : sendText)(files, row), warning && translated(warning)]
        .filter(Boolean)
        .join('\n');
    const reply = await wordedFor(origin, files, say);
    return { status: 'done', sessionId: row.sessionId, reply };
  }

  /** Merely opening a directory never runs its memory module, or writes to OpenClaw's. */
  private mayTakeOver(): boolean {
    const installation = this.engine.host.installation();
    if (this.hasWritten || installation.detection.owner !== 'native') return this.hasWritten;
    return this.options.isServer === true || strategyOf(installation, true)?.name !== 'module';
  }

  /** Sees to the work that has no process. */
  private upkeep(): void {
    if (!this.mayTakeOver()) return;
    this.logDormancy();
    try {
      if (!this.engine.lanes.isVisiting) this.engine.resume();
      else if (performance.now() - this.runnerStartedAt > RUNNER_START_MS && this.engine.hasOrphans()) {
        this.runnerStartedAt = performance.now();
        this.options.startRunner?.();
      }
    } catch {
      // The next write meets the same obstacle, and has someone to tell.
    }
  }

  private logDormancy(): void {
    const busy = this.runningHere();
    logDormancy(this.engine.host, (key) => busy.includes(key));
  }
}

export async function openEngineBackend(
  installation: () => Installation,
  { emit, ask, assertNoGateway }: BackendHost,
  options: EngineOptions = {},
): Promise<Backend> {
  const { script, now = Date.now } = options;
  const engine = new Engine({
    ...{ installation, now, script, ask, assertNoGateway },
    onReply: (sessionKey, text) => emit({ type: 'reply', sessionKey, text }),
    onActivity: () => emit({ type: 'activity' }),
  });
  return new EngineBackend(engine, options);
}
