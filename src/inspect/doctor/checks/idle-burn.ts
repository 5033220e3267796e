import { promptTokens } from '../../../model/message.ts';
import { dollars, grouped } from '../../../model/numbers.ts';
import { costOf } from '../../paid-calls.ts';
import { type SessionCheck, spotOf, utcMinute } from '../check.ts';

export const idleBurn: SessionCheck = ({ installation: { config }, digest: { history } }) => {
  if (!history.idleBurn) return undefined;
  const { first, count, by, provider, model, usage } = history.idleBurn;
  const cost = costOf({ role: 'assistant', provider, model, usage }, config.settings).cost;
  const since = first.at === undefined ? '' : ` since ${utcMinute(first.at)}`;
  const price = cost === undefined ? 'no price is recorded' : dollars(cost);
  return {
    code: 'idle-burn',
    severity: 'warning',
    message: `${grouped(count)} ${by} turns in a row${since} said nothing or failed. Each sent the whole context: ${grouped(promptTokens(usage))} tokens, ${price}.`,
    fix:
      by === 'cron'
        ? 'Give each run a fresh session (sessionTarget "isolated"), or run the job less often.'
        : 'Lengthen agents.defaults.heartbeat.every, or set isolatedSession and lightContext there, so that a heartbeat sends no history.',
    snippet:
      by === 'cron'
        ? undefined
        : '{ agents: { defaults: { heartbeat: { isolatedSession: true, lightContext: true } } } }',
    ...spotOf(first),
  };
};
