import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { hasJobControl } from '../../../config/platform.ts';
import { t } from '../../../model/language.ts';
import { SECOND } from '../../../model/time.ts';

const HOOK_LIMITS = { runMs: 60 * SECOND, waiting: 1000 };

/** The operator's command, run for one event at a time and in order. Nothing that it does stops the watch. */
export class Hook {
  private readonly waiting: string[] = [];
  private isRunning = false;

  constructor(
    private readonly command: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly warn: (text: string) => void,
    private readonly limits = HOOK_LIMITS,
  ) {}

  /** The event holds what users wrote, so it goes to stdin, and never into the command or its environment. */
  give(event: string): void {
    if (this.waiting.push(event) > this.limits.waiting) {
      this.waiting.shift();
      this.warn(t`The command is ${this.limits.waiting} events behind, so it misses the oldest.`);
    }
    if (!this.isRunning) void this.drain();
  }

  private async drain(): Promise<void> {
    this.isRunning = true;
    for (let event = this.waiting.shift(); event !== undefined; event = this.waiting.shift()) {
      const fault = await this.run(event).catch((error: Error) => t`could not be started: ${error.message}`);
      if (fault) this.warn(t`The command ${fault}.`);
    }
    this.isRunning = false;
  }

  /** Resolves to what went wrong, if anything. */
  private async run(event: string): Promise<string | undefined> {
    // Its output goes to stderr, so that stdout holds only events. It has a process group, so that all of it can be ended.
    const hasGroup = hasJobControl(process.platform);
    const child = spawn(this.command, { shell: true, env: this.env, stdio: ['pipe', 2, 2], detached: hasGroup });
    // It need not read its input.
    child.stdin?.on('error', () => {}).end(event);
    let isLate = false;
    const timer = setTimeout(() => {
      isLate = true;
      if (hasGroup && child.pid) process.kill(-child.pid, 'SIGKILL');
      else child.kill();
    }, this.limits.runMs);
    const [code, signal] = await once(child, 'exit').finally(() => clearTimeout(timer));
    if (isLate) return t`was ended after ${this.limits.runMs / SECOND} seconds`;
    return code === 0 ? undefined : signal ? t`was ended by ${signal}` : t`exited with ${code}`;
  }
}
