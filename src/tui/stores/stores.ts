import type { Controller } from '../../control/controller.ts';
import { isUrgent } from '../../doctor/alarms.ts';
import { Monitor } from '../../doctor/monitor.ts';
import type { Catalog } from '../../inspect/catalog.ts';
import type { InstallationChoice } from '../../inspect/status/installations.ts';
import type { Session } from '../../model/session.ts';
import type { Clock } from '../../model/time.ts';
import type { Palette } from '../../view/paint.ts';
import { Keymap } from '../keys/keymap.ts';
import { LiveState } from './live-state.ts';
import { Loads } from './loads.ts';
import { Unsent } from './unsent.ts';

export interface StoreOptions {
  catalog: Catalog;
  controller: Controller;
  now: Clock;
  readOnly: boolean;
  /** Selected at the start. Default: the newest. */
  firstSession?: Session;
  /** The state goes when the program does, so quitting loses nothing. */
  isDisposable?: boolean;
  /** How long a question is on the screen before it takes a yes. Default: half a second. */
  readingMs?: number;
  /** Absent where there is nothing else to show. */
  switcher?: { choices(): InstallationChoice[]; switchTo(choice: InstallationChoice): Promise<void> };
  terminal: {
    palette: Palette;
    /** Resolves to whether the text is known to have arrived. */
    toClipboard(text: string): Promise<boolean>;
    suspend?(): Promise<void>;
    ring(): void;
    exit(): void;
  };
}

/** What lives outside React. Components read it through the hooks in `hooks/use-stores.ts`. */
export interface Stores extends StoreOptions {
  live: LiveState;
  monitor: Monitor;
  unsent: Unsent;
  keymap: Keymap;
  loads: Loads;
}

export function createStores(options: StoreOptions): Stores {
  const { catalog, controller, now, terminal } = options;
  return {
    ...options,
    live: new LiveState(catalog, controller, now),
    monitor: new Monitor({
      catalog,
      now,
      gatewayHealth: () => controller.gatewayHealth(),
      onAlarm: (alarm) => isUrgent(alarm) && terminal.ring(),
    }),
    unsent: new Unsent(),
    keymap: new Keymap(),
    loads: new Loads(),
  };
}
