import type { Target } from './session.ts';

/** A dotted setting and its new value. `null` removes it. */
export interface SettingChange {
  path: string[];
  value: unknown;
}

/** The `to` of a rewind that means the last turn that succeeded. */
export const LAST_GOOD = 'last-good';

/** A write that changes what is stored, and runs no turn. */
export type Amendment =
  /** `wholeTurn` keeps the rest of that entry's turn. `removePoison` also takes out what a provider rejects. */
  | { action: 'rewind'; target: Target; to: string; wholeTurn?: boolean; removePoison?: boolean }
  | { action: 'undo'; target: Target }
  | { action: 'repair'; target: Target }
  | { action: 'unpin-model'; target: Target }
  | { action: 'set-notes-aside'; target: Target }
  | { action: 'unlock'; file: string }
  | { action: 'rebuild'; store: string }
  /** `unlinked` has the `NAME=ENTRY` of those who leave an identity link, for the record. */
  | { action: 'configure'; changes: readonly SettingChange[]; unlinked?: string[] };

/** Why a transcript ended, when a cure parted the people in it. */
export const PARTED = 'cross-talk';

/** A reset that `partsPeople` leaves no way back to the history: no memory note, no parent session, no undo. */
export type CureStep = Amendment | { action: 'reset'; target: Target; partsPeople?: boolean; abortRunning?: boolean };

/** What puts a finding right. */
export interface Cure {
  steps: CureStep[];
  /** What only the operator can know: which entry of an identity link is someone else. There are no steps until then. */
  question?: { text: string; choices: { unlink: string; label: string }[] };
  /** What is left to do by hand afterwards. */
  afterwards?: string;
}
