import type { Config } from '../../config/config.ts';
import { OVERLAY_SOURCE } from '../../config/overlay.ts';
import { entryTime } from '../../model/entry.ts';
import type { Session } from '../../model/session.ts';
import { modelOf } from '../../rules/model.ts';
import type { ModelUser, ServedModel } from '../../rules/models/choice.ts';
import { foreignRuntimeOf } from '../../rules/models/runtime.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { policyOf } from '../../rules/pruning/policy.ts';
import { buildRequest, markerAfter, type Request, type RequestInput } from '../../rules/request/request.ts';
import { localTimeOf } from '../../rules/request/user-text.ts';
import { isModelReply } from '../../rules/turns/calls.ts';
import type { ContextSource } from './source.ts';

/** What the files say, and the models that a running gateway knows. */
export interface ServedSource extends ContextSource {
  served?: readonly ServedModel[];
}

/** How a preview departs from things as they are. */
export interface Supposition {
  /** The installation's, or one that `supposing` made. */
  config: Config;
  now: number;
  message?: string;
  window?: number;
  /** If the TTL has not run out, the preview is of the moment when it has. */
  waitsForTtl?: boolean;
}

/** A round restarts the clock at once, though its marker is only written when the turn ends. */
export function withRoundsOfThisTurn(input: RequestInput): RequestInput {
  const { branch, config, profile } = input;
  if (!policyOf(config, profile).enabled || profile.pruning.restartsInTurn) return input;
  const prompt = branch.findLastIndex(({ message }) => message?.role === 'user');
  for (const [at, entry] of branch.entries()) {
    if (at < prompt || !isModelReply(entry.message)) continue;
    const now = entryTime(entry) ?? input.now;
    const marker = markerAfter(buildRequest({ ...input, branch: branch.slice(0, at), now }), now, false);
    if (marker) return { ...input, branch: branch.toSpliced(at, 0, marker) };
  }
  return input;
}

export function modelUserOf({ session, branch, served }: ServedSource): Session & ModelUser {
  return { ...session, served, lastCall: branch.findLast(({ message }) => isModelReply(message))?.message };
}

export function foreignBuilderOf(source: ServedSource, config: Config, profile: Profile): string | undefined {
  const user = modelUserOf(source);
  return foreignRuntimeOf(user, modelOf(user, config, profile), config.settings);
}

/** For the next message, or for the turn that `source` was read at. */
export function requestFor(profile: Profile, source: ServedSource, supposed: Supposition): Request {
  const { config, now, message = '', window } = supposed;
  const { modeSetting } = policyOf(config, profile);
  const neverRan = modeSetting !== undefined && config.locate(modeSetting)?.file === OVERLAY_SOURCE;
  const { branch, strayMarkers, displaced } = source;
  const session = modelUserOf(source);
  const input = { session, branch, strayMarkers, displaced, config, profile, now, whatIf: { window, neverRan } };
  if (source.turn) return buildRequest(withRoundsOfThisTurn(input));
  const localTime = message ? localTimeOf(now, config.settings) : undefined;
  return buildRequest({ ...input, incoming: { role: 'user', content: message, timestamp: now, localTime } });
}
