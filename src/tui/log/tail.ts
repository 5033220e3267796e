import type { Config } from '../../config/config.ts';
import { LogReader } from '../../inspect/logs/reader.ts';
import { coalesced } from '../../inspect/observable.ts';
import { asFailure, type Failure } from '../../model/errors.ts';
import type { LogEvent } from '../../model/event.ts';
import type { Unsubscribe } from '../../model/source.ts';
import { SECOND } from '../../model/time.ts';
import type { Shell } from '../shell/pane.ts';

const MOST_EVENTS = 2000;
/** A visible pane is drawn every second. */
const HIDDEN_AFTER_MS = 3 * SECOND;

/** The latest events of one query. It watches the log only while someone looks. */
export class LogTail {
  /** Undefined until the first read ends. */
  events?: readonly LogEvent[];
  failure?: Failure;
  whyEmpty = '';
  readonly config: Config;
  private readonly reader: LogReader;
  private readonly aborter = new AbortController();
  private unwatch?: Unsubscribe;
  private seenAt = 0;

  constructor(
    private readonly shell: Shell,
    readonly sessionKey: string | undefined,
  ) {
    this.config = shell.installation.config;
    this.reader = new LogReader(shell.installation, { sessionKey, limit: MOST_EVENTS });
  }

  /** Called for each frame that shows it. */
  wake(): void {
    this.seenAt = performance.now();
    if (this.unwatch) return;
    this.unwatch = this.reader.watch(() => {
      if (performance.now() - this.seenAt > HIDDEN_AFTER_MS) this.sleep();
      else void this.read();
    });
    this.shell.track(this.read());
  }

  close(): void {
    this.aborter.abort();
    this.sleep();
  }

  private sleep(): void {
    this.unwatch?.();
    this.unwatch = undefined;
  }

  private readonly read = coalesced(async () => {
    try {
      const added = await this.reader.read(this.aborter.signal);
      if (this.events && added.length === 0) return;
      this.events = [...(this.events ?? []), ...added].slice(-MOST_EVENTS);
      if (this.events.length === 0) this.whyEmpty = this.reader.whyEmpty();
    } catch (error) {
      [this.events, this.failure] = [undefined, asFailure(error)];
    }
    this.shell.redraw();
  });
}
