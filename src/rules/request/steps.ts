import { t } from '../../model/language.ts';
import type { StepName } from '../profiles/request.ts';
import { isFailedCall, isInjected } from '../turns/calls.ts';
import { dropQuietHeartbeats } from './heartbeats.ts';
import { addAttachedImages, removeOldImages, removeSeenImages } from './images.ts';
import { limitReading } from './read-limit.ts';
import { dropEmptyReplies, dropSilentReplies, fillEmptyFailures, noteFailures } from './replies.ts';
import { settleRuntimeContext } from './runtime-context.ts';
import {
  capResults,
  capTotal,
  capUnsent,
  guardHalfWindow,
  guardTotal,
  guardWindow,
  replayStoredCuts,
} from './size-guards.ts';
import { dropWhere, type Step } from './step.ts';
import {
  convertOtherThinking,
  dropEarlierThinking,
  dropOldThinking,
  dropStaleThinking,
  dropThinkingWhenOff,
  dropUnwantedThinking,
} from './thinking.ts';
import { pairToolCalls, plainForeignIds, plainToolIds, rewordMissingResults } from './tool-calls.ts';
import { dropUnanswered, foldUnanswered, limitHistory, mergeReplies, mergeUsers } from './turns.ts';
import { addLocalTimes, addSenderBlocks, nameSpeakers, stampTimes, useSentTexts } from './user-text.ts';

/** Pruning is the one step not listed here: it has gates to report as well, so `buildRequest` runs it itself. */
export const STEPS: Record<Exclude<StepName, 'pruning'>, Step> = {
  'read-limit': limitReading,
  excluded: dropWhere(t`marked as not for the model`, (message) => message.excludeFromContext === true),
  injected: dropWhere(t`not written by a model`, (message) => message.role === 'assistant' && isInjected(message)),
  'drop-unanswered': dropUnanswered,
  'fold-unanswered': foldUnanswered,
  'silent-replies': dropSilentReplies,
  'empty-replies': dropEmptyReplies,
  'empty-failures': fillEmptyFailures,
  'failure-notices': noteFailures,
  'quiet-heartbeats': dropQuietHeartbeats,
  'old-thinking': dropOldThinking,
  'stale-thinking': dropStaleThinking,
  'unwanted-thinking': dropUnwantedThinking,
  'earlier-thinking': dropEarlierThinking,
  'other-thinking': convertOtherThinking,
  'thinking-off': dropThinkingWhenOff,
  'tool-ids': plainToolIds,
  'foreign-ids': plainForeignIds({ ofHistory: true }),
  'turn-ids': plainForeignIds({ ofHistory: false }),
  pairing: pairToolCalls,
  'missing-results': rewordMissingResults,
  'merge-users': mergeUsers,
  'merge-assistants': mergeReplies,
  'history-limit': limitHistory({ sparesSummary: true }),
  'hard-history-limit': limitHistory({ sparesSummary: false }),
  'batched-history-limit': limitHistory({ sparesSummary: true, slack: 0.5 }),
  'attached-images': addAttachedImages({ ofHistory: true }),
  'prompt-images': addAttachedImages({ ofHistory: false }),
  'seen-images': removeSeenImages,
  'old-images': removeOldImages,
  'stored-cuts': replayStoredCuts,
  'window-guard': guardWindow,
  'half-window-guard': guardHalfWindow,
  'total-guard': guardTotal,
  'result-cap': capResults({ weighted: false }),
  'weighted-cap': capResults({ weighted: true }),
  'total-cap': capTotal,
  'unsent-cap': capUnsent,
  'runtime-context': settleRuntimeContext,
  'sent-texts': useSentTexts,
  'local-times': addLocalTimes,
  'speaker-names': nameSpeakers,
  'sender-blocks': addSenderBlocks,
  'time-stamps': stampTimes({ ofHistory: true }),
  'prompt-stamp': stampTimes({ ofHistory: false }),
  'failed-calls': dropWhere(
    t`the call failed or was aborted`,
    (message) => message.role === 'assistant' && isFailedCall(message),
  ),
};
