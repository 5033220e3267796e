import { briefError, quotedError } from '../../../model/provider-error.ts';
import { type SessionCheck, spotOf } from '../check.ts';

export const poisonedSession: SessionCheck = ({ digest: { history } }) => {
  const { refusals, lastGoodModel } = history;
  if (!refusals || refusals.count < 2) return undefined;
  const { count, model, error, first } = refusals;
  const earlier =
    lastGoodModel && lastGoodModel !== model
      ? ` Or go back to the model that last accepted it: /model ${lastGoodModel}`
      : '';
  return {
    code: 'poisoned-session',
    severity: 'error',
    message: `${model} has refused ${count} turns since it last answered: ${quotedError(error)}. A retry or a restart sends the same history again.`,
    fix: `Start afresh with /new; the history is kept.${earlier}`,
    error: briefError(error),
    ...spotOf(first),
  };
};
