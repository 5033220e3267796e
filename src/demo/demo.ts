import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Controller } from '../control/controller.ts';
import type { EngineOptions } from '../control/engine/backend.ts';
import { RUNTIME_LOG } from '../model/event.ts';
import { type Job, MINUTE, SECOND } from '../model/time.ts';
import { DEMO_FILES } from './files.ts';
import { scriptedModel } from './scripted-model.ts';
import { BURST, LIVE, PAST, type Scene, STRANGER } from './story.ts';

const PAUSE_MS = 4 * SECOND;
const BURST_GAP_MS = 900;

/** Invented traffic through the real engine, in a directory that lasts as long as the demo. */
export class Demo {
  readonly stateDir = fs.mkdtempSync(path.join(os.tmpdir(), 'clawscope-demo-'));
  readonly engineOptions: EngineOptions;
  /** How far the engine's clock is behind, while the past is played. */
  private behindMs = 0;
  private controller?: Controller;
  private readonly stopping = new AbortController();

  constructor() {
    const now = (): number => Date.now() - this.behindMs;
    this.engineOptions = { now, script: scriptedModel(now, () => this.behindMs === 0) };
    const { channel, id, name: firstName, minutesAgo } = STRANGER;
    const requests = [{ id, createdAt: new Date(now() - minutesAgo * MINUTE), meta: { firstName } }];
    for (const [name, text] of [
      ...DEMO_FILES,
      [`credentials/${channel}-pairing.json`, JSON.stringify({ requests })] as const,
    ]) {
      const file = path.join(this.stateDir, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, text);
    }
  }

  /** `controller` has to be on `stateDir`, with `engineOptions`. */
  async playPast(controller: Controller, { onProgress }: Job): Promise<void> {
    this.controller = controller;
    for (const [index, [minutesAgo, exchange]] of PAST.entries()) {
      onProgress?.(index, PAST.length);
      this.behindMs = minutesAgo * MINUTE;
      await this.deliver(exchange, true);
      if (exchange.bounce) this.logAsAdapter(exchange);
    }
    this.behindMs = 0;
  }

  /** Ends only with `stop`, by an AbortError. */
  async playLive(): Promise<never> {
    for (;;) {
      for (const exchange of LIVE) {
        await this.pause(PAUSE_MS);
        await this.deliver(exchange, true);
      }
      await this.playBurst();
    }
  }

  playQuestion(): Promise<void> {
    return this.deliver(LIVE[0] as Scene, false);
  }

  async playBurst(): Promise<void> {
    for (const exchange of BURST) {
      await this.deliver(exchange, false);
      await this.pause(BURST_GAP_MS);
    }
  }

  stop(): void {
    this.stopping.abort();
  }

  remove(): void {
    fs.rmSync(this.stateDir, { recursive: true, force: true, maxRetries: 3 });
  }

  private logAsAdapter({ from, bounce }: Scene): void {
    const chat = 'peerId' in from.source ? from.source.peerId : '';
    const ts = new Date(Date.now() - this.behindMs).toISOString();
    const event = { ts, event: 'adapter', level: 'error', message: `send to ${chat} failed (${bounce})` };
    fs.appendFileSync(path.join(this.stateDir, RUNTIME_LOG), `${JSON.stringify(event)}\n`);
  }

  private pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.stopping.signal });
  }

  private async deliver({ from, text, error }: Scene, wait: boolean): Promise<void> {
    const proposal = await this.controller?.propose({ action: 'inbound', message: { ...from, text }, wait });
    this.stopping.signal.throwIfAborted();
    if (!proposal) return;
    await this.controller?.perform(proposal).catch((failure) => {
      // A turn that is scripted to fail is part of the story.
      if (!error) throw failure;
    });
  }
}
