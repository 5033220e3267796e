import { grouped, percent } from '../../../model/numbers.ts';
import { modelOf } from '../../../rules/model.ts';
import { foreignRuntimeOf } from '../../../rules/models/runtime.ts';
import { thresholdsOf } from '../../../rules/thresholds.ts';
import { judgeTokens } from '../../../rules/token-count.ts';
import type { SessionCheck } from '../check.ts';

const NEARLY_FULL = 0.9;
/** With less than this left for the next message and its answer, the overflow comes first. */
const LEAST_RESERVE = 1000;

export const contextNearlyFull: SessionCheck = ({ installation: { config, profile }, session, digest }) => {
  const { row, store } = session;
  const { compaction } = config.settings.agents?.defaults ?? {};
  // By default there is always a reserve.
  if (!compaction) return undefined;
  const { lastCall } = digest;
  const isRowRight = ['agrees', 'unknown'].includes(judgeTokens(row, lastCall)) && row.totalTokensFresh !== false;
  const tokens = (isRowRight ? row.totalTokens : undefined) ?? (lastCall?.shrunkSince ? 0 : (lastCall?.tokens ?? 0));
  const model = modelOf(session, config, profile);
  const { window } = model;
  if (tokens <= window * NEARLY_FULL || foreignRuntimeOf(session, model, config.settings)) return undefined;
  const { compactAt } = thresholdsOf(config.settings, window, profile.pruning);
  if (compactAt !== undefined && compactAt <= window - LEAST_RESERVE) return undefined;
  const isOff = compactAt === undefined;
  const cause = isOff ? 'compaction is off' : `compaction waits until ${grouped(compactAt)}`;
  return {
    code: 'context-nearly-full',
    severity: 'warning',
    message: `It holds ${grouped(tokens)} of ${grouped(window)} tokens (${percent(tokens / window)}), and ${cause}. Its turns will fail once it overflows.`,
    fix: `Compact or reset it now. Then ${isOff ? 'remove enabled: false from' : 'raise reserveTokens and reserveTokensFloor in'} agents.defaults.compaction.`,
    file: store,
  };
};
