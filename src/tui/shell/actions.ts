import type { Action, Pane, PaneDefinition } from './pane.ts';

/** An action together with what it acts on. */
export interface BoundAction extends Pick<Action<never>, 'id' | 'keys' | 'label' | 'hint'> {
  disabledReason(): string | undefined;
  run(): void | Promise<void>;
}

export function bind<Subject>(actions: readonly Action<Subject>[], subject: Subject): BoundAction[] {
  return actions.map((action) => ({
    ...action,
    disabledReason: () => action.disabledReason?.(subject),
    run: () => action.run(subject),
  }));
}

export interface OpenPane<P extends Pane = Pane> {
  id: string;
  title: string;
  pane: P;
  actions: BoundAction[];
}

export function openPane<P extends Pane>({ id, title, actions }: PaneDefinition<P>, pane: P): OpenPane<P> {
  return { id, title, pane, actions: bind(actions, pane) };
}
