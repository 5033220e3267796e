import type { ReactNode } from 'react';

export interface Suggestion {
  value: string;
  detail?: string;
  /** It is never highlighted until the operator moves to it. */
  isDestructive?: boolean;
}

export interface PromptOptions {
  /** On the rule above the text. */
  label: string;
  initial?: string;
  /** An example, or what the text may hold. */
  help?: string;
  multiLine?: boolean;
  /** Earlier answers, oldest first, for ↑ and ↓. */
  history?: readonly string[];
  /** Tab completes the highlighted one. */
  suggest?(text: string): readonly Suggestion[];
  /** Enter answers with the highlighted suggestion, where there is one. */
  picks?: boolean;
  onChange?(text: string): void;
}

export interface Consequences {
  /** A sentence each. */
  points: readonly string[];
  /** Lines of a unified diff. */
  diff?: string[];
}

interface ConfirmOptions {
  /** Withdraws the question, which then counts as declined. */
  signal?: AbortSignal;
  /** A second key that means yes. */
  alsoYes?: string;
}

/** Each stays at the bottom of the screen, and takes every key until it is answered. */
export interface DialogCommands {
  /** Undefined when cancelled. */
  prompt(options: PromptOptions): Promise<string | undefined>;
  /** While `details` are still being worked out it says "checking…", and takes no answer. Their failure is its own. */
  confirm(question: string, details?: Consequences | Promise<Consequences>, options?: ConfirmOptions): Promise<boolean>;
  /** A dialog of the caller's own that holds a `Prompt`. */
  openPrompt(draw: (close: () => void) => ReactNode): void;
  /** Cancels every dialog. */
  dismissDialogs(): void;
}
