import { useEffectEvent, useLayoutEffect } from 'react';
import { asFailure, type Failure } from '../../model/errors.ts';
import type { Job } from '../../model/time.ts';
import { useShell } from '../shell/contexts.ts';
import { useStateFor } from './use-state-for.ts';

export interface Loaded<T> {
  value?: T;
  failure?: Failure;
  isLoading: boolean;
  progress?: number;
}

interface LoadRequest<T> {
  /** What is being loaded. When it changes, the old value goes and its work is cancelled. */
  of: readonly unknown[];
  /** When this changes the value is loaded again, and the old one stays on screen meanwhile. */
  version?: readonly unknown[];
  /** The frame does not wait for it. */
  isUnhurried?: boolean;
  /** Without it nothing is loaded. */
  work: ((job: Required<Job>, showSoFar: (value: T) => void) => Promise<T>) | false | undefined;
}

type Result<T> = Omit<Loaded<T>, 'isLoading'> & { revision?: object; isCancelled?: boolean };

const PROGRESS_STEPS = 20;

/** Loads while the component is on screen, one refresh at a time: under steady writes, cancelling each would show nothing. */
export function useLoad<T>({ of, version = [], isUnhurried, work }: LoadRequest<T>): Loaded<T> & { cancel(): void } {
  const { loads } = useShell();
  const [result, setResult] = useStateFor<Result<T>>(of, {});
  const [revision] = useStateFor(version, {});
  const isLoading = Boolean(work) && result.revision !== revision && !result.isCancelled;

  const load = useEffectEvent(async (signal: AbortSignal, set: (result: Result<T>) => void) => {
    let latest = result;
    const update = (change: Result<T>): void => {
      latest = { ...latest, ...change };
      if (!signal.aborted) set(latest);
    };
    const onProgress = (done: number, total: number): void => {
      const progress = total > 0 ? Math.floor((done / total) * PROGRESS_STEPS) / PROGRESS_STEPS : 0;
      if (progress !== (latest.progress ?? 0)) update({ progress });
    };
    const ended = { revision, value: undefined, failure: undefined, progress: undefined };
    try {
      if (work) update({ ...ended, value: await work({ signal, onProgress }, (value) => update({ value })) });
    } catch (error) {
      update({ ...ended, failure: asFailure(error) });
    }
  });

  // biome-ignore lint/correctness/useExhaustiveDependencies: the end of one refresh starts the next that is due.
  useLayoutEffect(() => {
    if (!isLoading) return;
    const aborter = new AbortController();
    void loads.track(load(aborter.signal, setResult), isUnhurried);
    return () => aborter.abort();
  }, [loads, isLoading, setResult, result.revision]);

  const { value, failure, progress } = result;
  return { value, failure, progress, isLoading, cancel: () => setResult({ ...result, isCancelled: true }) };
}
