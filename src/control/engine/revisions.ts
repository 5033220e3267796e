import fs from 'node:fs';
import path from 'node:path';
import type { Engine } from '../../engine/engine.ts';
import { type Revision, revise } from '../../engine/revision.ts';
import { SessionFiles } from '../../engine/session-files.ts';
import type { Amendment } from '../../model/cure.ts';
import { entryTime } from '../../model/entry.ts';
import { NotFound } from '../../model/errors.ts';
import { hasWork } from '../../model/inbox.ts';
import type { Row, Target } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { NEWLINE } from '../../storage/files.ts';
import { TranscriptFile } from '../../storage/jsonl/transcript-file.ts';
import { firstEntry } from '../../storage/lines.ts';
import { changedMeanwhile, isBusy, nothingToDo, type Prepared } from '../backend.ts';
import { cutAfter, cutBefore, entriesOf, STAYS_ON_DISK, whatLeaves, whatWasSaidSince } from '../history/cut.ts';
import { poisonsNamed, searchPoison, UNVERIFIED } from '../history/poison-search.ts';
import { RepairedCopy } from '../history/repair.ts';
import { latestBoundary, nothingToUndo, type Replacement, replacementBy, takesBack } from '../history/undo.ts';

type Revising = Extract<Amendment, { action: 'rewind' | 'undo' | 'repair' }>;

interface Subject {
  files: SessionFiles;
  transcript: Transcript;
}

/** A revision, before it is known whether anyone wants it. */
interface Draft {
  effects: string[];
  note: string;
  lines(): Revision['lines'];
  /** What an undo of the result brings back. */
  replaced?: Replacement;
}

/** A transcript's bytes from behind its header to the end of the line at `until`. */
async function* storedBytes(transcript: Transcript, until = Infinity): AsyncGenerator<Buffer | string> {
  let [start, end, last] = [0, Infinity, NEWLINE];
  for await (const lines of transcript.backward()) {
    end = lines.findLast(({ position }) => position > until)?.position ?? end;
    if (lines.some(({ position }) => position <= until)) break;
  }
  for await (const { bytes } of (await firstEntry(transcript))?.type === 'session' ? transcript.chunks() : []) {
    start = bytes ? bytes.indexOf(NEWLINE, bytes.indexOf('{')) + 1 || bytes.length : 0;
    break;
  }
  for await (const chunk of start < end ? fs.createReadStream(transcript.file, { start, end: end - 1 }) : []) {
    last = chunk.at(-1);
    yield chunk;
  }
  if (last !== NEWLINE) yield '\n';
}

/** The archive's name is not known yet, and starts with this one. */
const replacing = ({ files, transcript }: Subject, by: string, lastId: string | undefined): Replacement => ({
  by,
  at: files.now(),
  file: path.basename(transcript.file),
  lastId,
});

async function rewind(subject: Subject, write: Revising & { action: 'rewind' }): Promise<Draft | string> {
  const { files, transcript } = subject;
  const { profile } = files.installation;
  const cut = await cutAfter(transcript, profile, write);
  if (!cut.first) return 'The conversation ends there already.';
  const until = cut.kept?.position ?? -1;
  const poison = write.removePoison ? await searchPoison(transcript, profile, cut) : undefined;
  const verdict = poison && (poison.seen.size > 0 ? `The poison goes too: ${poisonsNamed(poison)}.` : UNVERIFIED);
  return {
    effects: [whatLeaves(cut), ...(verdict ? [verdict] : []), STAYS_ON_DISK],
    note: poison?.seen.size === 0 ? `Rewound. ${UNVERIFIED}` : 'Rewound.',
    lines: () =>
      poison ? new RepairedCopy(transcript, profile, until, poison).lines() : storedBytes(transcript, until),
    replaced: replacing(subject, 'rewind', cut.kept?.entry.id),
  };
}

async function repair(subject: Subject): Promise<Draft | string> {
  const { files, transcript } = subject;
  const { profile } = files.installation;
  const trial = new RepairedCopy(transcript, profile);
  for await (const _ of trial.lines());
  if (trial.mends().length === 0) return 'The transcript needs no repair.';
  return {
    effects: [`A repaired copy takes its place: ${trial.mends().join(', ')}.`, 'The original is archived as it is.'],
    note: 'Repaired.',
    lines: () => new RepairedCopy(transcript, profile).lines(),
    replaced: replacing(subject, 'repair', (await cutBefore(transcript, profile)).kept?.entry.id),
  };
}

/** It still has its live name if a crash came just before it was archived, or if another row uses it. */
function replacedTranscript(
  { transcript }: Subject,
  earlier: readonly Transcript[],
  { file }: Replacement,
): Transcript | undefined {
  const unarchived = new TranscriptFile(path.join(path.dirname(transcript.file), path.basename(file)), '');
  const archive = earlier.find((one) => one.file.startsWith(unarchived.file) && one.status === 'reset');
  return archive ?? (unarchived.size() ? unarchived : undefined);
}

async function saidSince({ files, transcript }: Subject, lastId: string | undefined): Promise<string> {
  const { profile } = files.installation;
  let position = -1;
  for await (const placed of lastId === undefined ? [] : entriesOf(transcript, profile, lastId)) {
    position = placed.position;
    break;
  }
  return whatWasSaidSince(await cutBefore(transcript, profile, position + 1));
}

/** The result keeps the origin of what it brings back, so that a second undo goes one step further. */
async function undo(subject: Subject, row: Row): Promise<Draft> {
  const { files, transcript } = subject;
  const { key, agentId, store, installation } = files;
  const source = installation.sources.find(({ location }) => location === store);
  const earlier = (await source?.earlierTranscripts({ key, agentId, store, row })) ?? [];
  const replaced = await replacementBy(transcript, earlier);
  const boundary = await latestBoundary(transcript, installation.profile, replaced);
  if (boundary) {
    const cut = await cutBefore(transcript, installation.profile, boundary.position);
    const { type } = boundary.entry;
    return {
      effects: [takesBack(type, entryTime(boundary.entry), files.now()), whatWasSaidSince(cut)],
      note: `The ${type} is undone.`,
      lines: () => storedBytes(transcript, cut.kept?.position ?? -1),
      replaced,
    };
  }
  const restored = replaced && replacedTranscript(subject, earlier, replaced);
  if (!restored) throw nothingToUndo(key);
  return {
    effects: [takesBack(replaced.by, replaced.at, files.now()), await saidSince(subject, replaced.lastId)],
    note: `The ${replaced.by} is undone.`,
    lines: () => storedBytes(restored),
    replaced: await replacementBy(restored, earlier),
  };
}

export const transcriptVersionOf = (files: SessionFiles, row: Row): string =>
  `${row.sessionId} ${files.transcript(row).size()}`;

/** The session, if it is still the one that the operator named. */
export async function amendedSession(engine: Engine, target: Target): Promise<{ files: SessionFiles; row: Row }> {
  const files = new SessionFiles(engine.host, target);
  const row = await files.row();
  if (row.sessionId === undefined)
    throw new NotFound('session-not-found', `${target.key} has no history.`, 'Send it a message first.');
  if ((target.sessionId ?? row.sessionId) !== row.sessionId) throw changedMeanwhile(target.key);
  files.assertWritable(row);
  return { files, row };
}

/** A rewind, an undo or a repair of a JSONL transcript. */
export async function prepareRevision(engine: Engine, write: Revising): Promise<Prepared> {
  const { files, row } = await amendedSession(engine, write.target);
  const inbox = engine.inboxOf(files);
  if (hasWork(inbox.read())) throw isBusy(files.key);
  const basis = transcriptVersionOf(files, row);
  const subject = { files, transcript: files.transcript(row) };
  const draft = await (write.action === 'rewind'
    ? rewind(subject, write)
    : write.action === 'undo'
      ? undo(subject, row)
      : repair(subject));
  if (typeof draft === 'string') return nothingToDo(draft, { sessionKey: files.key, sessionId: row.sessionId });
  async function assertUnchanged(): Promise<void> {
    if (transcriptVersionOf(files, await files.row()) !== basis) throw changedMeanwhile(files.key);
  }
  return {
    effects: draft.effects,
    basis,
    async perform() {
      await files.prepare();
      inbox.makeDirectories();
      // With the lease held no turn starts, and a message that arrives meanwhile waits.
      const release = inbox.tryLease(inbox.read());
      if (!release) throw isBusy(files.key);
      try {
        const copy = { replaced: draft.replaced };
        const { sessionId } = await revise(files, row, {
          reason: write.action,
          copy,
          lines: draft.lines(),
          assertUnchanged,
        });
        return { sessionKey: files.key, sessionId, status: 'done', note: draft.note };
      } finally {
        release();
        engine.lanes.drain(inbox);
      }
    },
  };
}
