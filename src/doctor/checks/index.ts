import { badOutcomes, incidents } from './answers.ts';
import type { SessionCheck, StateCheck, TranscriptCheck } from './check.ts';
import { duplicateConfigKey, noModel, ollamaContext, pruningInactive } from './config.ts';
import { compactionLoop, contextNearlyFull, resetOverdue, tokenCountMismatch } from './context.ts';
import { cannotTell, crossTalk, routeMismatch, sharedDmScope } from './cross-talk.ts';
import {
  brokenParentChain,
  corruptLine,
  missingTranscript,
  notUtf8,
  sessionFileMismatch,
  unknownEntryType,
  unpairedToolCall,
  unreadLine,
} from './damage.ts';
import { outboxBacklog, subagentUnreported } from './delivery.ts';
import { oversizedTranscript, storeOverBudget } from './disk.ts';
import { poisonedSession } from './failures.ts';
import { identityLinkConflict, linkIneffective, suspectLink, unverifiedLink } from './links.ts';
import { openGroupCommands, openNotes } from './privacy.ts';
import { emptySummary, unexplainedPromptSize } from './prompt-size.ts';
import { sessionFenced, staleLock, stuckRun, suspendedSender } from './stalls.ts';
import {
  duplicateSessionId,
  foreignSessionFile,
  lostStore,
  orphanTranscript,
  transcriptsUnread,
  unusedStore,
} from './stores.ts';
import { cacheMiss, idleBurn, stuckFallback, toolLoop } from './waste.ts';

export const TRANSCRIPT_CHECKS: readonly TranscriptCheck[] = [
  corruptLine,
  unreadLine,
  notUtf8,
  unknownEntryType,
  brokenParentChain,
  unpairedToolCall,
  compactionLoop,
  oversizedTranscript,
];

export const SESSION_CHECKS: readonly SessionCheck[] = [
  crossTalk,
  routeMismatch,
  sessionFenced,
  poisonedSession,

  stuckRun,
  missingTranscript,
  ...TRANSCRIPT_CHECKS,
  sessionFileMismatch,
  tokenCountMismatch,
  resetOverdue,
  contextNearlyFull,
  emptySummary,
  unexplainedPromptSize,
  stuckFallback,
  toolLoop,
  idleBurn,
  cacheMiss,
  cannotTell,
];

/** Run again only when the config, a store or a directory has changed. */
export const STORE_CHECKS: readonly StateCheck[] = [
  duplicateConfigKey,
  identityLinkConflict,
  linkIneffective,
  sharedDmScope,
  openNotes,
  openGroupCommands,
  duplicateSessionId,
  pruningInactive,
  noModel,
  ollamaContext,
  lostStore,
  orphanTranscript,
  foreignSessionFile,
  unusedStore,
  transcriptsUnread,
];

/** Run every time, since their answer also moves with the clock or the transcripts. */
export const LIVE_CHECKS: readonly StateCheck[] = [
  suspectLink,
  unverifiedLink,
  staleLock,
  suspendedSender,
  outboxBacklog,
  badOutcomes,
  incidents,
  subagentUnreported,
  storeOverBudget,
];
