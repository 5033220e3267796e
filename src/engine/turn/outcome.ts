import { Failure, Refusal } from '../../model/errors.ts';
import type { Outcome } from '../../model/inbox.ts';

// A failure on its way through the inbox, from the process that met it to the one that waits.

type StoredError = NonNullable<Outcome['error']>;

export const errorOf = ({ refused, code, message, hint }: StoredError): Failure =>
  new (refused ? Refusal : Failure)(code, message, hint);

/** `consequence` tells the operator how things stand now. */
export function failedOutcome(failure: Failure, consequence: string): Outcome & { error: StoredError } {
  const { code, message } = failure;
  const hint = `${failure.hint}\n${consequence}`;
  return { status: 'done', error: { code, message, hint, refused: failure instanceof Refusal } };
}
