import type { SessionCheck, StateCheck, TranscriptCheck } from '../check.ts';
import { brokenParentChain } from './broken-parent-chain.ts';
import { cacheMiss } from './cache-miss.ts';
import { cannotTell } from './cannot-tell.ts';
import { compactionLoop } from './compaction-loop.ts';
import { contextNearlyFull } from './context-nearly-full.ts';
import { corruptLine } from './corrupt-line.ts';
import { crossTalk } from './cross-talk.ts';
import { duplicateConfigKey } from './duplicate-config-key.ts';
import { duplicateSessionId } from './duplicate-session-id.ts';
import { foreignSessionFile } from './foreign-session-file.ts';
import { identityLinkConflict } from './identity-link-conflict.ts';
import { idleBurn } from './idle-burn.ts';
import { linkIneffective } from './link-ineffective.ts';
import { missingTranscript } from './missing-transcript.ts';
import { noModel } from './no-model.ts';
import { notUtf8 } from './not-utf8.ts';
import { ollamaContext } from './ollama-context.ts';
import { openGroupCommands } from './open-group-commands.ts';
import { openNotes } from './open-notes.ts';
import { lostStore, orphanTranscript } from './orphan-transcript.ts';
import { outboxBacklog } from './outbox-backlog.ts';
import { oversizedTranscript } from './oversized-transcript.ts';
import { poisonedSession } from './poisoned-session.ts';
import { pruningInactive } from './pruning-inactive.ts';
import { replyKeptPrivate } from './reply-kept-private.ts';
import { resetOverdue } from './reset-overdue.ts';
import { routeMismatch } from './route-mismatch.ts';
import { sessionFenced } from './session-fenced.ts';
import { sessionFileMismatch } from './session-file-mismatch.ts';
import { sharedDmScope } from './shared-dm-scope.ts';
import { staleLock } from './stale-lock.ts';
import { storeOverBudget } from './store-over-budget.ts';
import { stuckFallback } from './stuck-fallback.ts';
import { stuckInbox } from './stuck-inbox.ts';
import { stuckRun } from './stuck-run.ts';
import { subagentUnreported } from './subagent-unreported.ts';
import { suspectLink } from './suspect-link.ts';
import { suspendedSender } from './suspended-sender.ts';
import { tokenCountMismatch } from './token-count-mismatch.ts';
import { toolLoop } from './tool-loop.ts';
import { transcriptsUnread } from './transcripts-unread.ts';
import { jobFailed, turnFailed } from './turn-failed.ts';
import { undeliveredFromQueue, undeliveredReply } from './undelivered-reply.ts';
import { unpairedToolCall } from './unpaired-tool-call.ts';
import { unreadLine } from './unread-line.ts';
import { unusedStore } from './unused-store.ts';
import { unverifiedLink } from './unverified-link.ts';

export const TRANSCRIPT_CHECKS: readonly TranscriptCheck[] = [
  corruptLine,
  unreadLine,
  notUtf8,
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
  turnFailed,
  undeliveredReply,
  replyKeptPrivate,
  stuckRun,
  missingTranscript,
  ...TRANSCRIPT_CHECKS,
  sessionFileMismatch,
  tokenCountMismatch,
  resetOverdue,
  contextNearlyFull,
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
  stuckInbox,
  undeliveredFromQueue,
  subagentUnreported,
  jobFailed,
  storeOverBudget,
];
