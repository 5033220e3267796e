import type { FSWatcher } from 'chokidar';
import type { Unsubscribe } from '../model/source.ts';

/** Watches named files only: a sessions directory may hold 50,000 others. */
export function watchFiles(files: string[], onChange: () => void): Unsubscribe {
  let watcher: FSWatcher | undefined;
  let stopped = false;
  void import('chokidar').then(({ watch }) => {
    if (stopped) return;
    watcher = watch(files, { ignoreInitial: true, depth: 0 })
      .on('all', onChange)
      // Catches up on what happened while the watcher started. After an error the reader finds the cause itself.
      .on('ready', onChange)
      .on('error', onChange);
  });
  return () => {
    stopped = true;
    void watcher?.close();
  };
}
