import { grouped } from '../../../model/numbers.ts';
import { type SessionCheck, spotOf, utcMinute } from '../check.ts';

export const cacheMiss: SessionCheck = ({ digest: { history } }) => {
  if (!history.cacheMisses) return undefined;
  const { first, count, of, provider, model, prompt } = history.cacheMisses;
  return {
    code: 'cache-miss',
    severity: 'warning',
    message: `${count} of its last ${of} calls that should have hit the prompt cache of ${provider}/${model} missed it, so each paid for its whole context (now ${grouped(prompt)} tokens). The misses began at ${utcMinute(first.at ?? 0)}.`,
    fix: 'Look at what changed then: an upgrade, cacheRetention, a proxy, or a plugin or workspace file that changes the start of every prompt.',
    ...spotOf(first),
  };
};
