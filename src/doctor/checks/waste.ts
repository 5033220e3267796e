import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { promptTokens } from '../../model/message.ts';
import { dollars, grouped } from '../../model/numbers.ts';
import { DAY, HOUR, roughDuration } from '../../model/time.ts';
import { chosenModel } from '../../rules/models/choice.ts';
import { costOf } from '../../rules/models/cost.ts';
import { type SessionCheck, spotOf, utcMinute } from './check.ts';

export const idleBurn: SessionCheck = ({ installation: { config }, digest: { history } }) => {
  if (!history.idleBurn) return undefined;
  const { first, count, by, provider, model, usage } = history.idleBurn;
  const cost = costOf({ role: 'assistant', provider, model, usage }, config).cost;
  const since = first.at === undefined ? '' : t` since ${utcMinute(first.at)}`;
  const price = cost === undefined ? t`no price is recorded` : dollars(cost);
  return {
    code: 'idle-burn',
    severity: 'warning',
    message: t`${grouped(count)} ${by} turns in a row${since} said nothing or failed. Each sent the whole context: ${grouped(promptTokens(usage))} tokens, ${price}.`,
    fix:
      by === 'cron'
        ? t`Give each run a fresh session (sessionTarget "isolated"), or run the job less often.`
        : t`Lengthen agents.defaults.heartbeat.every, or set isolatedSession and lightContext there, so that a heartbeat sends no history.`,
    snippet:
      by === 'cron'
        ? undefined
        : '{ agents: { defaults: { heartbeat: { isolatedSession: true, lightContext: true } } } }',
    ...spotOf(first),
  };
};

export const cacheMiss: SessionCheck = ({ digest: { history } }) => {
  if (!history.cacheMisses) return undefined;
  const { first, count, of, provider, model, prompt } = history.cacheMisses;
  return {
    code: 'cache-miss',
    severity: 'warning',
    message: t`${count} of its last ${of} calls that should have hit the prompt cache of ${provider}/${model} missed it, so each paid for its whole context (now ${grouped(prompt)} tokens). The misses began at ${utcMinute(first.at ?? 0)}.`,
    fix: t`Look at what changed then: an upgrade, cacheRetention, a proxy, or a plugin or workspace file that changes the start of every prompt.`,
    ...spotOf(first),
  };
};

export const toolLoop: SessionCheck = ({ installation: { detection }, digest, isOlderThan }) => {
  const { toolLoop: loop, personTurns } = digest.history;
  if (!loop) return undefined;
  const { count, tool, tokens, first, lastAt = 0 } = loop;
  const isPast = (personTurns?.at(-1)?.spot.at ?? 0) > lastAt && isOlderThan(lastAt, DAY);
  const canDetect = detection.owner === 'openclaw';
  return {
    code: 'tool-loop',
    severity: isPast ? 'info' : 'warning',
    message: t`One turn called ${tool} ${grouped(count)} times with the same arguments and the same result, and used ${grouped(tokens)} tokens.`,
    fix: t`${canDetect ? t`Set tools.loopDetection.enabled: true, which ends such a turn. ` : ''}If it still runs, send /stop.`,
    snippet: canDetect ? '{ tools: { loopDetection: { enabled: true } } }' : undefined,
    ...spotOf(first),
  };
};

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
    message: t`An automatic fallback moved it from ${primary} to ${fallback}, and has kept it there for at least ${roughDuration(span)}.`,
    fix: t`Send /model default in that chat.`,
    file: store,
  };
};
