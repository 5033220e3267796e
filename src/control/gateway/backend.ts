import { isDeepStrictEqual } from 'node:util';
import { ActivityReader } from '../../gateway/activity.ts';
import type { GatewayClient } from '../../gateway/client.ts';
import { streamReplies } from '../../gateway/replies.ts';
import { historyHead } from '../../gateway/session.ts';
import type { Amendment } from '../../model/cure.ts';
import { Refusal } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import type { ActivityReport } from '../../model/queue.ts';
import type { Target } from '../../model/session.ts';
import type { Installation } from '../../storage/installation.ts';
import {
  type Backend,
  type ControlEvent,
  changedMeanwhile,
  type Prepared,
  type SessionWrite,
  type WritePlan,
  type WriteResult,
} from '../backend.ts';
import { effectsOf } from './effects.ts';
import { HeldWrites } from './held.ts';
import { hookNotesOf, MEMORY_HOOK, withoutMemoryHook } from './hooks.ts';
import { checkWrite } from './plan.ts';
import { setOffBy } from './set-off.ts';
import { takeStep } from './steps.ts';

/** Writes through a gateway's API. Turns run in the gateway, and outlive this process. */
export class GatewayBackend implements Backend {
  private readonly held: HeldWrites;
  /** Made when it is first read. It gathers events until the next read, so one that nobody reads would only grow. */
  private reader?: ActivityReader;
  /** What the operator was told: whom a reply would reach, and what else the write sets off. */
  private readonly promised = new WeakMap<SessionWrite, { recipient?: string; setOff: string[] }>();

  constructor(
    private readonly client: GatewayClient,
    private readonly installation: () => Installation,
    emit: (event: ControlEvent) => void,
  ) {
    this.held = new HeldWrites(client, () => emit({ type: 'activity' }));
    streamReplies(client, (sessionKey, text) => emit({ type: 'reply', sessionKey, text }));
    client.subscribe(({ type }) => ['sessions', 'tool', 'approvals'].includes(type) && emit({ type: 'activity' }));
  }

  async plan(write: SessionWrite): Promise<WritePlan> {
    const checked = await checkWrite(this.client, this.installation(), write);
    const setOff = await setOffBy(this.client, this.installation(), checked);
    if (!this.promised.has(write)) this.promised.set(write, { recipient: checked.recipient, setOff });
    const { row } = checked;
    const newest =
      row && !row.hasActiveRun && write.action !== 'send'
        ? await historyHead(this.client, checked.step.target)
        : undefined;
    return {
      effects: [...effectsOf(checked), ...setOff],
      basis: `${row?.sessionId} ${newest?.messages.at(-1)?.__openclaw?.id}`,
    };
  }

  async prepare(write: Amendment): Promise<Prepared> {
    return (await import('../amendments/index.ts')).prepareAtGateway(this.client, this.installation(), write);
  }

  async perform(write: SessionWrite): Promise<WriteResult> {
    const check = (): ReturnType<typeof checkWrite> => checkWrite(this.client, this.installation(), write);
    const first = await check();
    const { step, needsIdle } = first;
    if (step.action === 'abort' || ('abortRunning' in step && step.abortRunning)) this.held.drop(step.target.key);
    const turn = needsIdle ? await this.held.waitForIdle(step) : undefined;
    try {
      // Whatever was true before the wait may not be now.
      const checked = turn ? await check() : first;
      const promised = this.promised.get(write);
      if (checked.recipient !== promised?.recipient) {
        const message = t`Nothing was sent: the session's chat is now ${checked.recipient}.`;
        throw new Refusal('recipient-changed', message, t`Someone else has written to it. Ask again to deliver there.`);
      }
      if (!isDeepStrictEqual(await setOffBy(this.client, this.installation(), checked), promised?.setOff))
        throw changedMeanwhile(t`what this sets off in ${step.target.key}`);
      const take = (): Promise<WriteResult> => takeStep(this.client, checked, () => turn?.release());
      return await ('partsPeople' in step && step.partsPeople ? this.takePrivately(step.target, take) : take());
    } finally {
      turn?.release();
    }
  }

  private async takePrivately(target: Target, take: () => Promise<WriteResult>): Promise<WriteResult> {
    const { result, warning } = await withoutMemoryHook(this.client, this.installation(), take);
    const notes = hookNotesOf(this.installation(), target);
    return {
      ...result,
      note: [result.note, warning].filter(Boolean).join(' '),
      doubt:
        notes.length > 0
          ? t`The ${MEMORY_HOOK} hook has saved this chat in ${notes.join(', ')}, which every session can read. Move that out of the workspace.`
          : undefined,
    };
  }

  /** What the gateway reports, with what is held back here. */
  async activity(): Promise<ActivityReport> {
    this.reader ??= new ActivityReader(this.client);
    const report = await this.reader.read();
    return { ...report, sessions: this.held.addTo(report.sessions) };
  }

  unsent(): number {
    return this.held.count;
  }

  runningHere(): string[] {
    return [];
  }

  async close(): Promise<void> {
    this.client.close();
  }
}
