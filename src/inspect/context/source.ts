import * as z from 'zod';
import { type Entry, entryTime } from '../../model/entry.ts';
import { NotFound } from '../../model/errors.ts';
import { lenient, number } from '../../model/lenient.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { type Installation, sourceOf, transcriptOf } from '../../storage/installation.ts';
import { type LiveContext, readLiveContext } from '../../storage/live-context.ts';

/** Everything a preview needs from the disk. Any number of what-ifs can be drawn from one. */
export interface ContextSource extends LiveContext {
  session: Session;
  /** The sizes of what is sent with every request and stored nowhere, if OpenClaw recorded them. */
  reported?: { systemChars: number; toolChars: number };
  /** For a past turn. `branch` then ends where that request did. */
  turn?: { id: string; time?: number };
}

const reportSchema = z.object({
  systemPromptReport: z.object({
    systemPrompt: z.object({ chars: z.number() }),
    tools: lenient(z.object({ schemaChars: number })),
  }),
});

async function reportedSizes(installation: Installation, session: Session): Promise<ContextSource['reported']> {
  const row = await sourceOf(installation, session).fullRow(session.key);
  const report = reportSchema.safeParse(row).data?.systemPromptReport;
  return report && { systemChars: report.systemPrompt.chars, toolChars: report.tools?.schemaChars ?? 0 };
}

/** A reply and the results of its tool calls belong to the request that came before them. */
function upToRequest(branch: Entry[]): { branch: Entry[]; time?: number } {
  const role = branch.at(-1)?.message?.role;
  const isAnswer = role === 'assistant' || role === 'toolResult';
  const reply = isAnswer ? branch.findLastIndex(({ message }) => message?.role === 'assistant') : -1;
  const moment = branch.at(reply);
  return { branch: reply < 0 ? branch : branch.slice(0, reply), time: moment && entryTime(moment) };
}

async function* transcriptsOf(installation: Installation, session: Session): AsyncGenerator<Transcript> {
  yield transcriptOf(installation, session);
  yield* await sourceOf(installation, session).earlierTranscripts(session);
}

/** The context of the next message, or of the turn that holds the entry `turnId`, in whichever generation it lies. */
export async function readContext(
  installation: Installation,
  session: Session,
  { turnId, within, signal }: { turnId?: string; within?: Transcript; signal?: AbortSignal } = {},
): Promise<ContextSource> {
  const reported = await reportedSizes(installation, session);
  for await (const transcript of within ? [within] : transcriptsOf(installation, session)) {
    const live = await readLiveContext(transcript, installation.profile, { from: turnId, signal });
    if (turnId === undefined) return { ...live, session, reported };
    if (live.branch.length === 0) continue;
    const { branch, time } = upToRequest(live.branch);
    return { ...live, branch, session, reported, turn: { id: turnId, time } };
  }
  const hint = '"clawscope session history --json" gives each message\'s id.';
  throw new NotFound('turn-not-found', `${session.key} has no entry "${turnId}".`, hint);
}
