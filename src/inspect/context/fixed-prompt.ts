import { configSnippet } from '../../config/spellings.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { promptTokens, toolCallsOf } from '../../model/message.ts';
import { sumOf } from '../../model/numbers.ts';
import type { SizeReport } from '../../model/prompt-report.ts';
import type { Session } from '../../model/session.ts';
import type { StandingPrompt } from '../../model/standing-prompt.ts';
import { DAY, type Job } from '../../model/time.ts';
import { agentOfKey } from '../../rules/keys.ts';
import { asCalled, modelOf } from '../../rules/model.ts';
import { type Scale, tokensIn, weightOf } from '../../rules/pruning/size.ts';
import { type Installation, sourceOf } from '../../storage/installation.ts';
import { systemPromptIn } from '../../storage/trajectory.ts';
import { pricesOf } from '../replay/prices.ts';
import { forEachPaidCall, type PaidCall } from '../usage/paid-calls.ts';

const PRICED_DAYS = 7;

/** A part of what goes with every request. */
export interface FixedPart {
  kind: 'tool' | 'skill' | 'file' | 'instructions';
  name: string;
  tokens: number;
}

function reportedParts({ systemPrompt, injectedWorkspaceFiles = [], skills, tools }: SizeReport): FixedPart[] {
  const part = (kind: FixedPart['kind'], name: string, chars = 0): FixedPart => ({
    kind,
    name,
    tokens: tokensIn(chars),
  });
  const inPrompt = [
    ...injectedWorkspaceFiles.flatMap(({ name, path, missing, injectedChars }) =>
      missing ? [] : part('file', name ?? path ?? 'file', injectedChars),
    ),
    ...(skills?.entries ?? []).map(({ name, blockChars }) => part('skill', name, blockChars)),
  ];
  const rest = tokensIn(systemPrompt.chars) - sumOf(inPrompt, ({ tokens }) => tokens);
  return [
    { kind: 'instructions', name: t`OpenClaw's own`, tokens: Math.max(0, rest) },
    ...inPrompt,
    ...(tools?.entries ?? []).map(({ name, schemaChars = 0, summaryChars = 0 }) =>
      part('tool', name, schemaChars + summaryChars),
    ),
  ];
}

function standingParts({ sections, tools }: StandingPrompt, scale: Scale): FixedPart[] {
  const tokensOf = (text: string): number => tokensIn(weightOf(text, scale));
  return [
    ...sections.map(
      ({ name, text }): FixedPart => ({
        kind: name.endsWith('.md') ? 'file' : 'instructions',
        name,
        tokens: tokensOf(text),
      }),
    ),
    ...tools.map((tool): FixedPart => ({ kind: 'tool', name: tool.name, tokens: tokensOf(JSON.stringify(tool)) })),
  ];
}

export function fixedPartsOf(
  { standing, reported }: { standing?: StandingPrompt; reported?: SizeReport },
  scale: Scale,
): FixedPart[] {
  const known = standing ? standingParts(standing, scale) : [];
  // Only the report breaks OpenClaw's system prompt down, and only the stored tools have their whole text.
  const ofReport = reported ? reportedParts(reported).filter(({ kind }) => !standing || kind !== 'tool') : [];
  const parts = [...ofReport, ...known.filter(({ kind }) => ofReport.length === 0 || kind === 'tool')];
  return parts.sort((a, b) => b.tokens - a.tokens);
}

/** The fixed prompt, set against all that the agent's sessions have on record. */
export interface FixedPromptUse {
  parts: (FixedPart & { dollarsADay?: number; calls?: number })[];
  modelCalls: number;
  since?: number;
  /** Of the last week, or of as much of it as is on record. */
  callsADay: number;
  /** Calls in that week whose model has no known price. */
  unpricedCalls: number;
  /** Leaves out the tools that were never called. */
  snippet?: string;
  /** What a run was really sent, where its trajectory has that whole. */
  recorded?: { at: number; text: string };
  skipped: string[];
}

/** In dollars a token. The fixed part opens the prompt, so it is the first to be read from the cache. */
function rateOf(
  { message }: PaidCall,
  tokens: number,
  installation: Installation,
  session: Session,
): number | undefined {
  const { usage } = message;
  const model = modelOf(asCalled(session, message), installation.config, installation.profile);
  const { prices, priceSource } = pricesOf(model, [usage]);
  const read = Math.min(1, (usage?.cacheRead ?? 0) / Math.min(tokens, promptTokens(usage)));
  const unread = usage?.cacheWrite ? prices.cacheWrite : prices.input;
  return priceSource === 'guess' ? undefined : (read * prices.cacheRead + (1 - read) * unread) / 1e6;
}

function denying(unused: readonly string[], { config, detection }: Installation): string | undefined {
  const denied = config.written('tools.deny');
  const names = new Set([...(Array.isArray(denied) ? denied : []), ...unused]);
  return detection.owner === 'openclaw' && unused.length > 0 ? configSnippet('tools.deny', [...names]) : undefined;
}

/** It reads every transcript: the config that leaves a tool out holds for all agents and sessions. */
export async function readFixedPromptUse(
  installation: Installation,
  session: Session,
  parts: readonly FixedPart[],
  { now, ...job }: Job & { now: number },
): Promise<FixedPromptUse> {
  const tokens = sumOf(parts, (part) => part.tokens);
  const skipped: string[] = [];
  const calls = new Map<string, number>();
  const week = { calls: 0, unpriced: 0, rate: 0 };
  let modelCalls = 0;
  let since = Infinity;
  const everyAgent = { ...installation, options: { ...installation.options, agent: undefined } };
  await forEachPaidCall(everyAgent, { ...job, onSkipped: (message) => skipped.push(message) }, (call) => {
    const { message, time = 0, owner } = call;
    modelCalls++;
    since = Math.min(since, call.time ?? since);
    for (const { name } of toolCallsOf(message)) calls.set(fold(name), (calls.get(fold(name)) ?? 0) + 1);
    const isOwn = (agentOfKey(owner) ?? session.agentId) === session.agentId;
    if (!isOwn || tokens === 0 || time < now - PRICED_DAYS * DAY || time > now || promptTokens(message.usage) === 0)
      return;
    const rate = rateOf(call, tokens, installation, session);
    week.calls++;
    if (rate === undefined) week.unpriced++;
    else week.rate += rate;
  });
  const days = Math.max(1, Math.min(PRICED_DAYS, (now - since) / DAY));
  const used = parts.map((part) => ({
    ...part,
    dollarsADay: week.calls > week.unpriced ? (part.tokens * week.rate) / days : undefined,
    calls: part.kind === 'tool' ? (calls.get(fold(part.name)) ?? 0) : undefined,
  }));
  const unused = used.flatMap(({ name, calls: count }) => (count === 0 ? name : []));
  const events = await sourceOf(installation, session).trajectory?.(session, {
    holding: '"context.compiled"',
    most: 3,
  });
  return {
    parts: used,
    modelCalls,
    since: since < Infinity ? since : undefined,
    callsADay: week.calls / days,
    unpricedCalls: week.unpriced,
    // What could not be read may hold the calls.
    snippet: skipped.length === 0 && modelCalls > 0 ? denying(unused, installation) : undefined,
    recorded: events?.flatMap(systemPromptIn)[0],
    skipped,
  };
}
