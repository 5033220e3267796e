import type { AppProps } from 'ink';
import type { ComponentType } from 'react';
import type { Access } from '../../control/access.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import type { ActivityReport } from '../../model/queue.ts';
import type { Session } from '../../model/session.ts';
import type { Installation } from '../../storage/installation.ts';
import type { Action } from '../keys/keymap.ts';
import type { Shell } from './contexts.ts';
import type { Navigation } from './use-navigation.ts';

/** A heading of the help and of docs/tui.md. */
export interface KeyGroup<Subject = never> {
  title: string;
  actions: readonly Action<Subject>[];
}

export interface PaneDefinition extends KeyGroup {
  id: string;
  key: string;
  /** What the help and the palette add to its title. */
  purpose: string;
  component: ComponentType;
  /** Where only a gateway's API is in reach, a sentence stands in its place. */
  needsFiles?: boolean;
  /** How many things here need a look, given the warnings and errors. Shown on the tab. */
  badge?(alarms: readonly Finding[]): number;
}

/** What the actions that work everywhere act on, as it was when the key was pressed. */
export interface AppScope extends Pick<AppProps, 'suspendTerminal'> {
  shell: Shell;
  installation: Installation;
  activity: ActivityReport;
  access: Access;
  session: Session | undefined;
  navigation: Navigation;
}

export const whyNoSession = ({ session }: { session?: Session }): string | undefined =>
  session ? undefined : t`No session is selected.`;
