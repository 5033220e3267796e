import { type Entry, entryTime } from '../../model/entry.ts';
import { NotFound } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { promptTokens } from '../../model/message.ts';
import type { SizeReport } from '../../model/prompt-report.ts';
import { sizeReportIn } from '../../model/prompt-report.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { walkBranch } from '../../storage/branch.ts';
import { type Installation, requireFiles, sourceOf, transcriptOf } from '../../storage/installation.ts';
import { type LiveContext, readLiveContext } from '../../storage/live-context.ts';
import { withAttachedImages } from '../../storage/media.ts';
import { veiled } from './veiled.ts';

/** Everything a preview needs from the disk. Any number of what-ifs can be drawn from one. */
export interface ContextSource extends LiveContext {
  session: Session;
  /** The sizes of what is sent with every request and stored nowhere, if OpenClaw recorded them. */
  reported?: SizeReport;
  /** For a past turn. `branch` then ends where that request did, and `tokens` is what the provider counted for it. */
  turn?: { id: string; time?: number; tokens?: number };
}

interface PastTurn {
  entryId: string;
  transcript: Transcript;
}

/** Apart from `readContext`, because it may have to go through the whole store. */
export async function readReported(
  installation: Installation,
  session: Session,
  signal?: AbortSignal,
): Promise<ContextSource['reported']> {
  const row = await sourceOf(installation, session).fullRow(session.key, signal);
  return sizeReportIn(row);
}

/** A reply and the results of its tool calls belong to the request that came before them. */
function upToRequest(branch: Entry[]): { branch: Entry[]; time?: number; tokens?: number } {
  const role = branch.at(-1)?.message?.role;
  const isAnswer = role === 'assistant' || role === 'toolResult';
  const reply = isAnswer ? branch.findLastIndex(({ message }) => message?.role === 'assistant') : -1;
  const moment = branch.at(reply);
  const time = moment && entryTime(moment);
  if (reply < 0) return { branch, time };
  return { branch: branch.slice(0, reply), time, tokens: promptTokens(moment?.message?.usage) || undefined };
}

async function* transcriptsOf(installation: Installation, session: Session): AsyncGenerator<Transcript> {
  yield transcriptOf(installation, session);
  yield* await sourceOf(installation, session).earlierTranscripts(session);
}

/** The transcript that holds an entry, in whichever of the session's generations that is. */
export async function findTurn(installation: Installation, session: Session, entryId: string): Promise<PastTurn> {
  for await (const transcript of transcriptsOf(installation, session)) {
    for await (const _line of walkBranch(transcript, installation.profile, { from: entryId }))
      return { entryId, transcript };
  }
  const hint = t`"clawscope session history --json" gives each message's id.`;
  throw new NotFound('turn-not-found', t`${session.key} has no entry "${entryId}".`, hint);
}

/** The context of the next message, or of a past turn. */
export async function readContext(
  installation: Installation,
  session: Session,
  { turn, ...options }: { turn?: PastTurn; signal?: AbortSignal; mostChars?: number } = {},
): Promise<ContextSource> {
  requireFiles(installation);
  const transcript = turn?.transcript ?? transcriptOf(installation, session);
  const live = await readLiveContext(transcript, installation.profile, { ...options, from: turn?.entryId });
  const entries = withAttachedImages(live.branch, installation.paths.stateDir).map((entry) =>
    entry.message ? { ...entry, message: veiled(entry.message) } : entry,
  );
  if (!turn) return { ...live, branch: entries, session };
  const { branch, ...request } = upToRequest(entries);
  return { ...live, branch, session, turn: { id: turn.entryId, ...request } };
}
