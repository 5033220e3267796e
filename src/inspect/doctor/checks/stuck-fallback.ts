import { fold } from '../../../model/lenient.ts';
import { HOUR, roughDuration } from '../../../model/time.ts';
import { chosenModel } from '../../../rules/models/choice.ts';
import type { SessionCheck } from '../check.ts';

export const stuckFallback: SessionCheck = ({ installation: { config }, session, digest }) => {
  const { row, agentId, store } = session;
  if (row.spawnedBy || row.modelOverrideSource !== 'auto' || !row.modelOverride) return undefined;
  const fallback = `${row.providerOverride ?? row.modelProvider}/${row.modelOverride}`;
  const primary = row.modelOverrideFallbackOriginModel
    ? `${row.modelOverrideFallbackOriginProvider ?? row.providerOverride}/${row.modelOverrideFallbackOriginModel}`
    : chosenModel({ agentId, row: {} }, config);
  const { personTurns: turns = [] } = digest.history;
  const span = (turns.at(-1)?.spot.at ?? 0) - (turns[0]?.spot.at ?? Infinity);
  const isStuck = turns.length >= 3 && span > HOUR && turns.every(({ model }) => fold(model) === fold(fallback));
  if (!isStuck || [fallback, row.modelOverride].map(fold).includes(fold(primary))) return undefined;
  return {
    code: 'stuck-fallback',
    severity: 'warning',
    message: `An automatic fallback moved it from ${primary} to ${fallback}, and has kept it there for at least ${roughDuration(span)}.`,
    fix: 'Send /model default in that chat.',
    file: store,
  };
};
