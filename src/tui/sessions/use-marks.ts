import { useMemo, useState } from 'react';
import { performBatch, proposeBatch } from '../../control/batch.ts';
import { t } from '../../model/language.ts';
import { counted } from '../../model/numbers.ts';
import type { Session } from '../../model/session.ts';
import type { Job } from '../../model/time.ts';
import { batchPoints, batchResultLines } from '../../view/cure.ts';
import type { Line } from '../../view/line.ts';
import { taskPage } from '../components/task-page.tsx';
import { SESSION_WRITES, type SessionWriting } from '../control/actions.ts';
import { whyNoWrites } from '../control/write.ts';
import { useInstallation } from '../hooks/use-stores.ts';
import type { Action } from '../keys/keymap.ts';
import { useActions, useBack } from '../keys/use-actions.ts';
import { type Shell, useShell } from '../shell/contexts.ts';

export interface Marks {
  count: number;
  has(session: Session): boolean;
  /** Marks them all, or if they all are marked, takes that back. */
  toggle(sessions: readonly Session[]): void;
}

const nameOf = ({ store, key }: Session): string => `${store} ${key}`;

/** The set is fixed here, whatever is marked or listed by the time of the answer. */
async function writeToAll(
  shell: Shell,
  sessions: readonly Session[],
  { label, question, write }: SessionWriting,
  onAgreed: () => void,
): Promise<void> {
  const asking = new AbortController();
  const planning = proposeBatch(
    shell.controller,
    sessions.map((one) => write(shell.monitor.titles.targetFor(one))),
    { signal: asking.signal },
  );
  const details = planning.then((planned) => ({ points: batchPoints(planned) }));
  if (!(await shell.confirm(question(counted(sessions.length, 'marked session')), details))) return asking.abort();
  onAgreed();
  // The page only watches, so the writes go on wherever the operator goes.
  let watcher: Job = {};
  const writing = performBatch(shell.controller, await planning, {
    onProgress: (done, total) => watcher.onProgress?.(done, total),
  }).finally(() => shell.live.catchUp());
  const title = `${label} · ${counted(sessions.length, 'session')}`;
  const watch = (job: Job): Promise<Line[]> => {
    watcher = job;
    return writing.then(batchResultLines);
  };
  shell.open(taskPage(title, watch, { isCancellable: false }));
  const failed = (await writing).filter(({ failure }) => failure).length;
  if (failed > 0) shell.notify(t`${title}: ${failed} failed.`, 'warn');
  else if (watcher.signal?.aborted) shell.notify(t`${title}: done.`, 'good');
}

/** While the list has marks, its keys that write go to every marked session. */
export function useMarks(): Marks {
  const [shell, { sessions: all }] = [useShell(), useInstallation()];
  const [names, setNames] = useState<ReadonlySet<string>>(new Set());
  const marked = useMemo(
    () => (names.size > 0 ? all.filter((session) => names.has(nameOf(session))) : []),
    [all, names],
  );
  const clear = (): void => setNames(new Set());
  useBack(marked.length > 0 && clear);
  const actions = (marked.length > 0 ? SESSION_WRITES : []).map(
    (writing): Action<void> => ({
      ...writing,
      isDestructive: true,
      disabledReason: () => whyNoWrites({ access: shell.controller.access() }),
      run: () => writeToAll(shell, marked, writing, clear),
    }),
  );
  useActions(actions, undefined);
  return {
    count: marked.length,
    has: (session) => names.has(nameOf(session)),
    toggle(sessions) {
      const these = new Set(sessions.map(nameOf));
      setNames(
        (old) =>
          new Set(
            [...these].every((name) => old.has(name))
              ? [...old].filter((name) => !these.has(name))
              : [...old, ...these],
          ),
      );
    },
  };
}
