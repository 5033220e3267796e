import { setImmediate as nextTurn } from 'node:timers/promises';
import { type InstallationChoice, placeOfInstallation } from '../../inspect/installations.ts';
import { Observable } from '../../inspect/observable.ts';
import { Refusal } from '../../model/errors.ts';
import type { Outgoing } from '../stores/outgoing.ts';
import { createStores, type StoreOptions, type Stores } from '../stores/stores.ts';

export interface OpenedInstallation extends Pick<StoreOptions, 'catalog' | 'controller'> {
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
  private readonly outgoing = new Map<string, Outgoing>();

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
    const outgoing = this.outgoing.get(place) ?? stores.outgoing;
    this.outgoing.set(place, outgoing);
    return { ...stores, outgoing };
  }

  /** The one on screen stays until the other is open. */
  private async switchTo(choice: InstallationChoice, installations: Installations): Promise<void> {
    const attempt = ++this.attempts;
    const next = await installations.open(choice);
    if (attempt !== this.attempts) return next.close();
    const [{ controller, catalog }, before] = [this.stores, this.opened];
    if (controller.runningHere().length > 0 || controller.unsent() > 0) {
      await next.close();
      throw new Refusal('work-in-hand', 'Switching would end a turn or drop a message.', 'Wait for it, or abort it.');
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
