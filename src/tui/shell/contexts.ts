import { createContext, use } from 'react';
import type { DialogCommands } from '../dialogs/types.ts';
import type { BoundAction } from '../keys/keymap.ts';
import type { Stores } from '../stores/stores.ts';
import type { Place } from './arrangement.ts';
import type { NavigationCommands, Selection } from './use-navigation.ts';
import type { NoticeCommands } from './use-notice.ts';

/** The stores, and what any component may ask of the app around it. It never changes. */
export interface Shell extends Stores, NavigationCommands, DialogCommands, NoticeCommands {
  /** Runs an action, or says why it is disabled. */
  perform(action: BoundAction | undefined): void;
  /** To the clipboard, with secrets masked. */
  copy(text: string, what: string): Promise<void>;
  /** Resolves once React has committed what was asked of it so far. */
  committed(): Promise<void>;
}

/** Where a component is drawn. */
export interface PaneFrame extends Place {
  /** A pane's id, or a page's title. */
  id: string;
  title: string;
  /** Of the terminal. A pane's own height is Ink's to decide. */
  rows: number;
  isFocused: boolean;
}

export const ShellContext = createContext(undefined as unknown as Shell);
export const SelectionContext = createContext<Selection>({});
export const PaneContext = createContext(undefined as unknown as PaneFrame);

export const useShell = (): Shell => use(ShellContext);
export const useSelection = (): Selection => use(SelectionContext);
export const usePane = (): PaneFrame => use(PaneContext);
