import type { GatewayClient } from '../../gateway/client.ts';
import { historyHead, showsTurn } from '../../gateway/session.ts';
import { Refusal } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import type { Activity, WaitingMessage } from '../../model/queue.ts';
import { redactedStart } from '../../model/secrets.ts';
import type { Target } from '../../model/session.ts';

const LOOK_EVERY_MS = 250;

interface Held extends WaitingMessage {
  key: string;
}

/** Writes that wait in this process for a gateway's turn to end, because sending them now would end it. */
export class HeldWrites {
  private held: Held[] = [];

  constructor(
    private readonly client: GatewayClient,
    private readonly onChange: () => void,
  ) {}

  get count(): number {
    return this.held.length;
  }

  /** First come, first served. The next in line waits until `release` is called, once the gateway has this one. */
  async waitForIdle(step: { action: string; target: Target; text?: string }): Promise<{ release(): void }> {
    const { key } = step.target;
    const own: Held = { key, text: step.text ?? `/${step.action}`, from: 'operator', acceptedAt: Date.now() };
    const release = (): void => this.keepOnly((one) => one !== own);
    const notSent = (cause: string): Refusal =>
      new Refusal('not-sent', t`"${redactedStart(own.text, 40)}" was not sent to ${key}: ${cause}.`, t`Send it again.`);
    this.held.push(own);
    try {
      for (;;) {
        const isNext = this.held.find((one) => one.key === key) === own;
        const mayGo = isNext && !showsTurn(await this.client.retrying(() => historyHead(this.client, step.target)));
        if (!this.held.includes(own)) throw notSent(t`the turn that it waited for was aborted`);
        if (mayGo) return { release };
        this.onChange();
        await this.client.pause(LOOK_EVERY_MS);
      }
    } catch (error) {
      release();
      throw this.client.isClosed ? notSent(t`a turn was still running`) : error;
    }
  }

  drop(key: string): void {
    this.keepOnly((one) => one.key !== key);
  }

  addTo(sessions: Activity[]): Activity[] {
    const byKey = new Map(sessions.map((activity) => [activity.key, activity]));
    for (const { key, ...message } of this.held) {
      const activity = byKey.get(key) ?? { key, running: false, waiting: [] };
      byKey.set(key, { ...activity, waiting: [...activity.waiting, message] });
    }
    return [...byKey.values()];
  }

  private keepOnly(isKept: (held: Held) => boolean): void {
    this.held = this.held.filter(isKept);
    this.onChange();
  }
}
