import { asFailure, type Failure } from '../../model/errors.ts';
import type { Job } from '../../model/time.ts';
import { gauge, percent } from '../../view/format.ts';
import { wrap } from '../../view/layout.ts';
import { faint, type Line, line, span } from '../../view/line.ts';

export interface Loaded<T> {
  value?: T;
  failure?: Failure;
  loading: boolean;
  progress?: number;
}

export interface LoadRequest<T> {
  /** What is being loaded. When it changes, the old value goes and its work is cancelled. */
  of: readonly unknown[];
  /** When this changes the value is loaded again, and the old one stays on screen meanwhile. */
  version?: readonly unknown[];
  work(job: Required<Job>): Promise<T>;
}

interface Host {
  track(work: Promise<unknown>): void;
  redraw(): void;
}

export const sameInputs = (a: readonly unknown[] = [], b: readonly unknown[] = []): boolean =>
  a.length === b.length && a.every((item, index) => Object.is(item, b[index]));

/** Data that a pane asks for on every frame, and that is loaded only when its inputs change. */
export class Loader<T> {
  current: Loaded<T> = { loading: false };
  private started?: LoadRequest<T>;
  private aborter?: AbortController;

  constructor(private readonly host: Host) {}

  get(request: LoadRequest<T>): Loaded<T> {
    if (!this.started || !sameInputs(request.of, this.started.of)) {
      this.current = { loading: false };
      this.start(request);
    } else if (!this.current.loading && !sameInputs(request.version, this.started.version)) {
      // One refresh at a time: under steady writes, cancelling each would never show anything.
      this.start(request);
    }
    return this.current;
  }

  /** Stops the work. It starts again only for other inputs. */
  cancel(): void {
    this.aborter?.abort();
    this.current = { ...this.current, loading: false };
  }

  private start(request: LoadRequest<T>): void {
    this.cancel();
    this.started = request;
    this.aborter = new AbortController();
    this.current = { ...this.current, loading: true, progress: undefined };
    this.host.track(this.load(request, this.aborter.signal));
  }

  private async load(request: LoadRequest<T>, signal: AbortSignal): Promise<void> {
    const onProgress = (done: number, total: number): void => {
      const progress = total > 0 ? Math.floor((done / total) * 20) / 20 : 0;
      if (signal.aborted || progress === (this.current.progress ?? 0)) return;
      this.current = { ...this.current, progress };
      this.host.redraw();
    };
    try {
      const value = await request.work({ signal, onProgress });
      if (!signal.aborted) this.current = { value, loading: false };
    } catch (error) {
      if (!signal.aborted) this.current = { failure: asFailure(error), loading: false };
    }
  }
}

export const failureLines = ({ message, hint }: Failure, width: number): Line[] =>
  [line(span(`✗ ${message}`, 'bad')), line(faint(hint))].flatMap((one) => wrap(one, width));

/** What to show while there is no value. */
export function pendingLines({ failure, loading, progress }: Loaded<unknown>, width: number): Line[] {
  if (failure) return failureLines(failure, width);
  if (!loading) return [line(faint('Cancelled.'))];
  return [progress === undefined ? line(faint('Reading…')) : line(gauge(progress, 20), faint(` ${percent(progress)}`))];
}
