import { type ReactElement, useMemo, useState } from 'react';
import { isSameSession, type Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import type { Installation } from '../../storage/installation.ts';
import { LIST, OVERVIEW } from './arrangement.ts';

export interface HistoryTarget {
  /** Default: the session's current one. */
  transcript?: Transcript;
  entryId?: string;
  /** Highlighted, and found again by `n`. */
  find?: string;
}

/** The selected session, and what was picked within it. That part is cleared when the selection moves. */
export interface Selection {
  /** A new object whenever its row changes. */
  session?: Session;
  /** The turn picked in History for the Context pane. */
  pickedTurn?: { entryId: string; transcript: Transcript };
  historyTarget?: HistoryTarget;
}

/** Shown over the panes until Esc. */
export interface Page {
  title: string;
  element: ReactElement;
  /** It is not about the selected session, so it stays when the selection moves. */
  isGeneral?: boolean;
  /** Its state is kept while it is closed, for the operator to come back to. */
  isKept?: boolean;
}

export interface Navigation {
  selection: Selection;
  paneId: string;
  /** The last is on top. */
  pages: readonly Page[];
  keptPages: readonly Page[];
  isZoomed: boolean;
}

export interface NavigationCommands {
  /** Undefined leaves the selection where it is. */
  select(session: Session | undefined): void;
  pickTurn(turn: Selection['pickedTurn']): void;
  show(paneId: string): void;
  /** For a click on what is on screen. The pane beside the list stays, to follow the selection. */
  focus(paneId: string): void;
  showInHistory(target: HistoryTarget): void;
  /** The same, with the focus left where it is. */
  pointAt(target: HistoryTarget): void;
  open(page: Page): void;
  closePage(): void;
  toggleZoom(): void;
}

function selecting(state: Navigation, session: Session | undefined): Navigation {
  if (session === state.selection.session) return state;
  if (isSameSession(session, state.selection.session)) return { ...state, selection: { ...state.selection, session } };
  return { ...state, selection: { session }, pages: state.pages.filter(({ isGeneral }) => isGeneral) };
}

/** While a store cannot be read, the selection waits for its session to come back. */
function followed(session: Session | undefined, { sessions, problems }: Installation): Session | undefined {
  const isUnreadable = session && problems.some(({ file }) => file === session.store);
  return sessions.find((one) => isSameSession(one, session)) ?? (isUnreadable ? session : sessions[0]);
}

/** Which session is selected, which pane has the focus, and which pages lie over it. */
export function useNavigation(installation: Installation, first?: Session): [Navigation, NavigationCommands] {
  const [state, set] = useState<Navigation>({
    selection: { session: first ?? installation.sessions[0] },
    paneId: 'sessions',
    pages: [],
    keptPages: [],
    isZoomed: false,
  });
  const [seen, setSeen] = useState(installation);
  if (seen !== installation) {
    setSeen(installation);
    set(selecting(state, followed(state.selection.session, installation)));
  }

  const commands = useMemo((): NavigationCommands => {
    const change = (part: (old: Navigation) => Partial<Navigation>): void => set((old) => ({ ...old, ...part(old) }));
    return {
      select: (session) => session && set((old) => selecting(old, session)),
      pickTurn: (pickedTurn) => change(({ selection }) => ({ selection: { ...selection, pickedTurn } })),
      show: (paneId) => change(() => ({ paneId, pages: [] })),
      focus: (id) =>
        change(({ paneId, pages }) => {
          if (id === OVERVIEW) return { paneId: id, pages: [] };
          const replacesNothing = id !== LIST || paneId === OVERVIEW || paneId === 'history';
          return pages.length === 0 && replacesNothing ? { paneId: id } : {};
        }),
      showInHistory: (historyTarget) =>
        change(({ selection }) => ({ selection: { ...selection, historyTarget }, paneId: 'history', pages: [] })),
      pointAt: (historyTarget) => change(({ selection }) => ({ selection: { ...selection, historyTarget } })),
      open: (page) =>
        change(({ pages, keptPages }) => ({
          pages: [...pages.filter(({ title }) => title !== page.title), page],
          keptPages: page.isKept ? [...keptPages.filter(({ title }) => title !== page.title), page] : keptPages,
        })),
      closePage: () => change(({ pages }) => ({ pages: pages.slice(0, -1) })),
      toggleZoom: () => change(({ isZoomed }) => ({ isZoomed: !isZoomed })),
    };
  }, []);
  return [state, commands];
}
