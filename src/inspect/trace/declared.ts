import type { Config } from '../../config/config.ts';
import { groupedBy } from '../../model/collections.ts';
import type { Incident } from '../../model/fate.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { promptTokens } from '../../model/message.ts';
import { counted, dollars, grouped, listed, sumOf } from '../../model/numbers.ts';
import type { Session } from '../../model/session.ts';
import { HOUR, MINUTE, parseDuration, roughDuration } from '../../model/time.ts';
import { rosterOf } from '../../rules/agents.ts';
import { chosenModel } from '../../rules/models/choice.ts';
import { costOf } from '../../rules/models/cost.ts';
import type { Evidence, StoredTurn } from './evidence.ts';

// What the config declares, set against what ran.

const CHATTER_TURNS = 20;
const HEARTBEAT = { turns: 12, defaultMs: 30 * MINUTE };

/** An agent's own value, or else that of `agents.defaults`. */
function agentSetting({ settings }: Config, agentId: string, section: string, name: string): unknown {
  const scopes = [rosterOf(settings).find(({ id }) => id === agentId), settings.agents?.defaults];
  return scopes.map((scope) => Object(Object(scope)[section])[name]).find((value) => value !== undefined);
}

export function fallbacksOf(config: Config, agentId: string): string[] {
  const listedModels = agentSetting(config, agentId, 'model', 'fallbacks');
  return Array.isArray(listedModels) ? listedModels.map((model) => fold(`${model}`)) : [];
}

/** What the config or the operator chose, whatever a fallback has made of it. */
export const declaredModel = ({ key, agentId, row }: Session, config: Config): string =>
  chosenModel(
    { key, agentId, row: row.modelOverrideSource === 'auto' ? { ...row, modelOverride: undefined } : row },
    config,
  );

const keysOf = (turns: readonly StoredTurn[]): string[] => [...new Set(turns.map(({ session }) => session.key))];

function spanOf(turns: readonly StoredTurn[]): { from: number; to: number } {
  const times = turns.map(({ closing }) => closing.endedAt).sort((a, b) => a - b);
  return { from: times[0] ?? 0, to: times.at(-1) ?? 0 };
}

function priceOf(turns: readonly StoredTurn[], config: Config): string {
  const calls = turns.map(({ closing: { call, usage } }) => ({ role: 'assistant', ...call, usage }));
  const cost = sumOf(calls, (call) => costOf(call, config).cost ?? 0);
  return cost > 0 ? dollars(cost) : t`${grouped(sumOf(calls, ({ usage }) => promptTokens(usage)))} tokens`;
}

function fallbacks(turns: readonly StoredTurn[], { installation: { config }, now }: Evidence): Incident[] {
  const modelOf = ({ closing: { call } }: StoredTurn): string => `${call?.provider}/${call?.model}`;
  const fallen = turns.filter(
    (turn) =>
      turn.opening === turn.closing &&
      fallbacksOf(config, turn.session.agentId).includes(fold(modelOf(turn))) &&
      fold(declaredModel(turn.session, config)) !== fold(modelOf(turn)),
  );
  const swapOf = (turn: StoredTurn): string =>
    t`${modelOf(turn)} answered in place of ${declaredModel(turn.session, config)}`;
  return [...groupedBy(fallen, swapOf)].map(([swap, alike]) => {
    const { from, to } = spanOf(alike);
    const lasts =
      now - to < HOUR &&
      !turns.some((turn) => turn.closing.call && turn.closing.endedAt > to && !fallen.includes(turn));
    const cause = t`The fallback ${swap}, in ${counted(alike.length, 'turn')}.`;
    return {
      kind: 'fallback',
      from,
      to: lasts ? undefined : to,
      cause,
      error: swap,
      sessionKeys: keysOf(alike),
      isAlarming: lasts,
    };
  });
}

/** Turns that agents started in each other's sessions, while no person wrote in any of them. */
function chatter(turns: readonly StoredTurn[], { installation: { config } }: Evidence): Incident[] {
  const longestRuns = [...groupedBy(turns, ({ session }) => session).values()].map((own) => {
    const runs: StoredTurn[][] = [[]];
    for (const turn of own) {
      if (turn.opening.by === 'person') runs.push([]);
      else if (turn.opening.by === 'agent' && !turn.opening.source?.includes(':subagent:')) runs.at(-1)?.push(turn);
    }
    return runs.reduce((longest, run) => (run.length > longest.length ? run : longest));
  });
  const echoes = longestRuns.filter(({ length }) => length >= CHATTER_TURNS / 2).flat();
  if (echoes.length < CHATTER_TURNS) return [];
  const sessionKeys = keysOf(echoes);
  const cause = t`${listed(sessionKeys, 5)} ran ${grouped(echoes.length)} turns on messages from other sessions, with no person taking part. They used ${priceOf(echoes, config)}.`;
  return [{ kind: 'chatter', ...spanOf(echoes), cause, sessionKeys, isAlarming: true }];
}

function heartbeats(turns: readonly StoredTurn[], { installation: { config }, records, now }: Evidence): Incident[] {
  const setAt = records.configChanges.at(-1)?.at ?? 0;
  const beats = turns.filter(({ opening }) => opening.by === 'heartbeat' && opening.at > setAt);
  return [...groupedBy(beats, ({ session }) => session)].flatMap(([session, own]): Incident | [] => {
    const every = agentSetting(config, session.agentId, 'heartbeat', 'every');
    const everyMs = every === undefined ? HEARTBEAT.defaultMs : parseDuration(`${every}`);
    const { from, to } = spanOf(own.slice(-HEARTBEAT.turns));
    const gap = (to - from) / (HEARTBEAT.turns - 1);
    // Once the setting's own interval has passed without one, it holds again.
    const hasStopped = now - to > Math.max(everyMs ?? 0, 2 * gap);
    if (own.length < HEARTBEAT.turns || everyMs === undefined || (everyMs > 0 && gap > everyMs / 2)) return [];
    const setting = everyMs === 0 ? t`switches them off` : t`is ${roughDuration(everyMs)}`;
    const cause = t`${own.length} heartbeats ran, one every ${roughDuration(gap)}, though heartbeat.every ${setting}. They used ${priceOf(own, config)}.`;
    return {
      kind: 'heartbeat',
      from: spanOf(own).from,
      to: hasStopped ? to : undefined,
      cause,
      sessionKeys: [session.key],
      isAlarming: !hasStopped,
    };
  });
}

export function undeclared(turns: readonly StoredTurn[], evidence: Evidence): Incident[] {
  const recent = turns.filter(({ closing }) => closing.endedAt >= evidence.since);
  return [fallbacks, chatter, heartbeats].flatMap((check) => check(recent, evidence));
}
