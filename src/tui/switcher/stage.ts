import { setImmediate as nextTurn } from 'node:timers/promises';
import { type InstallationChoice, placeOfInstallation } from '../../inspect/status/installations.ts';
import { Refusal } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { Observable } from '../../model/observable.ts';
import { createStores, type StoreOptions, type Stores } from '../stores/stores.ts';
import type { Unsent } from '../stores/unsent.ts';

interface OpenedInstallation extends Pick<StoreOptions, 'catalog' | 'controller'> {
  close(): Promise<void>;
}

export interface Installations {
  choices(): InstallationChoice[];
  open(choice: InstallationChoice): Promise<OpenedInstallation>;
}

/** The installation on screen. Each gets stores of its own, so nothing of one can reach another. */
export class Stage extends Observable {
  stores: Stores;
  /** Grows with each switch. */
  turn = 0;
  /** The first belongs to whoever opened it. */
  private opened?: OpenedInstallation;
  private attempts = 0;
  /** Drafts wait for the operator to come back, by place. */
  private readonly unsent = new Map<string, Unsent>();

  constructor(
    private readonly options: StoreOptions,
    private readonly installations?: Installations,
  ) {
    super();
    this.stores = this.storesOf(options);
  }

  async close(): Promise<void> {
    this.attempts++;
    await this.stores.controller.close('abort');
    await this.opened?.close();
  }

  private storesOf(options: StoreOptions): Stores {
    const { installations } = this;
    const switcher = installations && {
      choices: () => installations.choices(),
      switchTo: (choice: InstallationChoice) => this.switchTo(choice, installations),
    };
    const stores = createStores({ ...options, switcher });
    const place = placeOfInstallation(options.catalog.installation);
    const unsent = this.unsent.get(place) ?? stores.unsent;
    this.unsent.set(place, unsent);
    return { ...stores, unsent };
  }

  /** The one on screen stays until the other is open. */
  private async switchTo(choice: InstallationChoice, installations: Installations): Promise<void> {
    const attempt = ++this.attempts;
    const next = await installations.open(choice);
    if (attempt !== this.attempts) return next.close();
    const [{ controller, catalog }, before] = [this.stores, this.opened];
    if (controller.runningHere().length > 0 || controller.unsent() > 0) {
      await next.close();
      throw new Refusal('work-in-hand', t`Switching would end a turn or drop a message.`, t`Wait for it, or abort it.`);
    }
    this.stores = this.storesOf({
      ...this.options,
      catalog: next.catalog,
      controller: next.controller,
      firstSession: undefined,
    });
    this.opened = next;
    this.turn++;
    this.changed();
    // The old screen has to be gone before what it reads is.
    await nextTurn();
    await controller.close('abort');
    catalog.stop();
    await before?.close();
  }
}
