import { isFailedCall, isInjected } from '../../model/message.ts';
import type { StepName } from '../profiles/request.ts';
import {
  dropOldThinking,
  dropStaleThinking,
  dropThinkingWhenOff,
  removeOldImages,
  removeSeenImages,
} from './blocks.ts';
import { capResults, capTotal, guardHalfWindow, guardTotal, guardWindow, replayStoredCuts } from './size-guards.ts';
import { dropWhere, type Step } from './step.ts';
import { pairToolCalls, plainToolIds } from './tool-calls.ts';
import { dropUnanswered, foldUnanswered, limitHistory, mergeAdjacent } from './turns.ts';
import { addSenderBlocks, nameSpeakers, stampTimes } from './user-text.ts';

/** Pruning is the one step not listed here: it has gates to report as well, so `buildRequest` runs it itself. */
export const STEPS: Record<Exclude<StepName, 'pruning'>, Step> = {
  excluded: dropWhere('marked as not for the model', (message) => message.excludeFromContext === true),
  injected: dropWhere('not written by a model', (message) => message.role === 'assistant' && isInjected(message)),
  'drop-unanswered': dropUnanswered,
  'fold-unanswered': foldUnanswered,
  'old-thinking': dropOldThinking,
  'stale-thinking': dropStaleThinking,
  'thinking-off': dropThinkingWhenOff,
  'tool-ids': plainToolIds,
  pairing: pairToolCalls,
  'merge-users': mergeAdjacent('user'),
  'merge-assistants': mergeAdjacent('assistant'),
  'history-limit': limitHistory({ sparesSummary: true }),
  'hard-history-limit': limitHistory({ sparesSummary: false }),
  'seen-images': removeSeenImages,
  'old-images': removeOldImages,
  'stored-cuts': replayStoredCuts,
  'window-guard': guardWindow,
  'half-window-guard': guardHalfWindow,
  'total-guard': guardTotal,
  'result-cap': capResults({ weighted: false }),
  'weighted-cap': capResults({ weighted: true }),
  'total-cap': capTotal,
  'speaker-names': nameSpeakers,
  'sender-blocks': addSenderBlocks,
  'time-stamps': stampTimes,
  'failed-calls': dropWhere(
    'the call failed or was aborted',
    (message) => message.role === 'assistant' && isFailedCall(message),
  ),
};
