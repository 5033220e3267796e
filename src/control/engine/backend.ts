import fs from 'node:fs';
import { logDormancy } from '../../engine/dormancy.ts';
import { DUPLICATE, Engine } from '../../engine/engine.ts';
import { strategyOf } from '../../engine/memory/strategy.ts';
import { newItem } from '../../engine/queueing.ts';
import { queueText, sendText, statusText } from '../../engine/status-text.ts';
import { mendStores } from '../../engine/store-repair.ts';
import type { Provider } from '../../llm/provider.ts';
import type { Outcome } from '../../model/inbox.ts';
import { deliveryOf } from '../../model/session.ts';
import { type Clock, SECOND } from '../../model/time.ts';
import type { Installation } from '../../storage/installation.ts';
import { assertStillThere } from '../../storage/write/files.ts';
import type { Backend, BackendHost, Write, WritePlan, WriteResult } from '../backend.ts';
import { type Intent, intentOf } from './intent.ts';
import { planOf } from './plan.ts';

export interface EngineOptions {
  /** Answers in place of the configured model, in native state only. */
  script?: Provider;
  /** Dates what is stored and decides resets. Debounce and timeouts always take real time. */
  now?: Clock;
}

const UPKEEP_MS = SECOND;

/** What the operator could not tell from the reply. */
function remarksOn({ row, items }: Intent, { reply, sessionId }: Outcome): string[] {
  if (reply === undefined) return [];
  const { channel } = deliveryOf(row);
  const wasReset = items.length === 1 && row.sessionId !== undefined && row.sessionId !== sessionId;
  return [
    ...(wasReset ? ['The session was reset before this message.'] : []),
    ...(channel ? [`The reply is stored, not delivered to ${channel}.`] : []),
  ];
}

class EngineBackend implements Backend {
  /** Unset until the operator writes. After `detach`, this process runs nothing. */
  private role?: 'runs' | 'detached';
  private hadState = false;
  private timer?: NodeJS.Timeout;
  private recovered?: Promise<void>;

  constructor(private readonly engine: Engine) {}

  async plan(write: Write): Promise<WritePlan> {
    return planOf(await this.intentOf(write), this.engine);
  }

  recover(): Promise<void> {
    this.timer ??= setInterval(() => this.upkeep(), UPKEEP_MS).unref();
    this.recovered ??= mendStores(this.engine.host).catch((error) => {
      this.recovered = undefined;
      throw error;
    });
    return this.recovered;
  }

  async perform(write: Write): Promise<WriteResult> {
    const { engine } = this;
    await this.recover();
    const intent = await this.intentOf(write);
    await planOf(intent, engine);
    const { files, row, command, items, cutsIn, messageId } = intent;
    const { wait = true, detach = false, onAccepted } = 'wait' in write ? write : {};
    this.role = detach ? 'detached' : 'runs';
    if (!detach) this.logDormancy();
    const mode = wait ? 'wait' : detach ? 'leave' : 'start';
    const outcome = command
      ? await this.obey(intent, command)
      : await engine.submit(files, { items, cutsIn, messageId, mode, onAccepted });
    if (!detach) engine.resume();
    const remarks = write.action === 'send' && !command ? remarksOn(intent, outcome) : [];
    const note = [outcome.note, ...remarks].filter(Boolean).join(' ');
    return {
      sessionKey: files.key,
      sessionId: outcome.sessionId ?? (outcome.status === 'accepted' ? undefined : row.sessionId),
      status: outcome.status,
      reply: outcome.reply,
      traceId: outcome.traceId,
      note: note || undefined,
      needsRunner: detach && outcome.status === 'accepted' ? !engine.inboxOf(files).isLeased() : undefined,
    };
  }

  runningHere(): string[] {
    return this.engine.lanes.keys();
  }

  async close(mode: 'finish' | 'abort'): Promise<void> {
    clearInterval(this.timer);
    await this.engine.lanes.close(mode);
  }

  /** The first write may make the state directory. One that was there and has gone is not made again. */
  private intentOf(write: Write): Promise<Intent> {
    const { paths, hasState } = this.engine.host.installation();
    this.hadState ||= hasState && fs.existsSync(paths.stateDir);
    if (this.hadState) assertStillThere(paths.stateDir);
    return intentOf(write, this.engine.host);
  }

  /** These commands never wait behind a turn. */
  private async obey({ files, origin, messageId }: Intent, command: NonNullable<Intent['command']>): Promise<Outcome> {
    const { engine } = this;
    if (messageId !== undefined && (await engine.hasSeen(files, messageId))) return DUPLICATE;
    if (command.name === 'stop') return engine.stop(files);
    let row = await files.row();
    if (command.name === 'status')
      return { status: 'done', reply: statusText(files, row, engine.inboxOf(files).read()) };
    if (command.patch) {
      const item = newItem('create', '', origin);
      if (row.sessionId === undefined) await engine.submit(files, { items: [item], mode: 'wait' });
      row = await files.choose(command.patch);
      files.log('session.changed', item, command.patch);
    }
    const reply = [(command.name === 'queue' ? queueText : sendText)(files, row), command.warning]
      .filter(Boolean)
      .join('\n');
    return { status: 'done', sessionId: row.sessionId, reply };
  }

  /** Takes over from a process that died. Merely opening a directory never runs its memory module, or writes to OpenClaw's. */
  private upkeep(): void {
    const installation = this.engine.host.installation();
    const isHarmless = installation.detection.owner === 'native' && strategyOf(installation, true)?.name !== 'module';
    if (this.role === 'detached' || !(this.role === 'runs' || isHarmless)) return;
    this.logDormancy();
    try {
      this.engine.resume();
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
  { script, now = Date.now }: EngineOptions = {},
): Promise<Backend> {
  const engine = new Engine({
    ...{ installation, now, script, ask, assertNoGateway },
    onReply: (sessionKey, text) => emit({ type: 'reply', sessionKey, text }),
    onActivity: () => emit({ type: 'activity' }),
  });
  return new EngineBackend(engine);
}
