import fs from 'node:fs';
import { asFailure, Failure } from '../model/errors.ts';
import { t } from '../model/language.ts';
import { coalesced, Observable } from '../model/observable.ts';
import type { Unsubscribe } from '../model/source.ts';
import { SECOND } from '../model/time.ts';
import { type Installation, openInstallation } from '../storage/installation.ts';
import { watchFiles } from '../storage/watch.ts';
import { changesBetween, type SessionChanges } from './sessions/changes.ts';

/** Finds what no watcher reports: a new agent, or a directory that vanished and came back. */
const RECHECK_MS = 2 * SECOND;

/** It was opened with a database's newest rows, to be shown at once. The next look has them all. */
export const hasOnlyNewest = ({ options: { scope } }: Installation): boolean =>
  typeof scope === 'object' && 'newest' in scope;

/** The installation, kept current. */
export class Catalog extends Observable {
  /** Why the latest look failed. `installation` is then the last one that worked. */
  failure?: Failure;
  private wasThere: boolean;
  private watched = '';
  private watchers: Unsubscribe[] = [];
  private timer?: NodeJS.Timeout;

  constructor(public installation: Installation) {
    super();
    this.wasThere = fs.existsSync(installation.paths.stateDir);
  }

  readonly refresh = coalesced(async () => {
    const { installation, failure } = this;
    try {
      const { stateDir } = installation.paths;
      if (this.wasThere && !installation.options.remote && !fs.existsSync(stateDir))
        throw new Failure('state-gone', t`${stateDir} has been removed or unmounted.`, t`Put it back.`);
      this.wasThere = fs.existsSync(stateDir);
      const options = hasOnlyNewest(installation)
        ? { ...installation.options, scope: undefined }
        : installation.options;
      this.installation = await openInstallation(options, installation);
      this.failure = undefined;
    } catch (error) {
      this.failure = asFailure(error);
    }
    if (this.timer) this.watch();
    if (this.installation !== installation || this.failure?.message !== failure?.message) this.changed();
  });

  /** What has changed since the `earlier` look, however many came between. With none, every session is new. */
  changesSince(earlier: Installation | undefined): SessionChanges {
    return changesBetween(earlier?.sessions ?? [], this.installation.sessions);
  }

  start(): void {
    this.timer = setInterval(this.refresh, RECHECK_MS);
    this.watch();
  }

  stop(): void {
    clearInterval(this.timer);
    this.timer = undefined;
    this.unwatch();
  }

  private watch(): void {
    const { sources, configFiles } = this.installation;
    const watched = [...sources.map(({ location }) => location), ...configFiles].join('\n');
    if (watched === this.watched) return;
    this.unwatch();
    this.watched = watched;
    const onChange = (): void => void this.refresh();
    const includes = configFiles.filter((file) => !file.endsWith('.env'));
    this.watchers = [watchFiles(includes, onChange), ...sources.map((source) => source.watch(onChange))];
  }

  private unwatch(): void {
    for (const stop of this.watchers.splice(0)) stop();
    this.watched = '';
  }
}
