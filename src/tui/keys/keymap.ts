import { coalesced, Observable } from '../../model/observable.ts';
import type { Key, Mouse } from './key.ts';

/** One row of the table behind keys, footer, help, palette and docs/tui.md. */
export interface Action<Subject> {
  /** What is typed in the palette. */
  id: string;
  /** A character, or a name such as `enter` or `ctrl+n`. None makes it a palette action. */
  keys: readonly string[];
  label: string;
  /** A word or two. Only actions that have one appear in the footer. */
  hint?: string;
  /** It writes or quits, so the palette never picks it for the operator. */
  isDestructive?: boolean;
  /** One of its keys that also works under a dialog which has no use for that key. */
  keyInDialogs?: string;
  disabledReason?(subject: Subject): string | undefined;
  /** A failure is shown to the operator. */
  run(subject: Subject): unknown;
  /** Runs in place of `run` for presses that are waiting together, so that a held key builds no backlog. */
  repeat?(subject: Subject, times: number): void;
}

/** An action together with what it acts on. */
export type BoundAction = Action<void>;

/** What one mounted component does with input. */
export interface KeyLayer {
  actions?: readonly BoundAction[];
  /** A pane's actions win a key that is also a global one. */
  isGlobal?: boolean;
  onMouse?(mouse: Mouse): void;
  /** A dialog takes every key. `press` returns false for one that it has no use for. */
  dialog?: { takesText?: boolean; press(key: Key): boolean };
}

/** Who is listening for keys now. Components come and go through `useKeyLayer`. */
export class Keymap extends Observable {
  private readonly byOwner = new Map<string, KeyLayer>();
  private readonly announce = coalesced(async () => this.changed());

  get layers(): KeyLayer[] {
    return [...this.byOwner.values()].sort((a, b) => Number(a.isGlobal ?? false) - Number(b.isGlobal ?? false));
  }

  get actions(): BoundAction[] {
    return this.layers.flatMap(({ actions }) => actions ?? []);
  }

  get dialog(): KeyLayer['dialog'] {
    return this.layers.find(({ dialog }) => dialog)?.dialog;
  }

  set(owner: string, layer: KeyLayer | undefined): void {
    if (layer) this.byOwner.set(owner, layer);
    else this.byOwner.delete(owner);
    // A commit sets many layers.
    void this.announce();
  }
}
