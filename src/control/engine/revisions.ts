import path from 'node:path';
import type { Engine } from '../../engine/engine.ts';
import { bringBack, jumpTo, replaceByCopy } from '../../engine/revision.ts';
import { SessionFiles } from '../../engine/session-files.ts';
import { listedKey } from '../../inspect/session-tree.ts';
import type { Amendment } from '../../model/cure.ts';
import { PARTED } from '../../model/cure.ts';
import { entryTime } from '../../model/entry.ts';
import { NotFound, Refusal } from '../../model/errors.ts';
import { hasWork } from '../../model/inbox.ts';
import type { Jump } from '../../model/jump.ts';
import { jumpIn } from '../../model/jump.ts';
import type { Row, Target } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { withLock } from '../../storage/write/lock.ts';
import type { WriteResult } from '../backend.ts';
import { changedMeanwhile, isBusy, nothingToDo, type Prepared } from '../backend.ts';
import type { Cut, Placed } from '../history/cut.ts';
import { cutAfter, cutBefore, entriesOf, STAYS_ON_DISK, whatLeaves, whatWasSaidSince } from '../history/cut.ts';
import { searchPoison, verdictOn } from '../history/poison-search.ts';
import { RepairedCopy } from '../history/repair.ts';
import { assertNoStrangers, wouldMix } from '../history/strangers.ts';
import { latestChange, nothingToUndo, predecessorOf, type Replacement, takesBack } from '../history/undo.ts';

type Revising = Extract<Amendment, { action: 'rewind' | 'undo' | 'repair' }>;

interface Subject {
  files: SessionFiles;
  row: Row;
  transcript: Transcript;
}

/** A revision, before it is known whether anyone wants it. */
interface Draft extends Pick<WriteResult, 'note' | 'doubt'> {
  effects: string[];
  /** Called under the transcript's lock. */
  make(): Promise<Row>;
}

const cannotJump = (why: string): Refusal =>
  new Refusal('unsupported', `Nothing was done: ${why}.`, 'Reset the session instead. Its history is kept.');

/** One appended entry, after which the conversation goes on from `to`. */
async function jumping(
  subject: Subject,
  to: string | null | undefined,
  jump: Omit<Jump, 'from'>,
): Promise<Draft['make']> {
  const { files, row, transcript } = subject;
  const from = (await cutBefore(transcript, files.installation.profile)).kept?.entry.id;
  if (from === undefined || to === undefined) throw cannotJump('the entries of this transcript have no ids');
  const [sharer] = files.sharers(row).filter((key) => listedKey(key) !== listedKey(files.key));
  if (sharer) throw cannotJump(`${sharer} has the same transcript, and would go back too`);
  return () => jumpTo(files, row, to, { ...jump, from });
}

function jumpingToCut(subject: Subject, { kept, leaving }: Cut, undoes?: string): Promise<Draft['make']> {
  if (leaving.hasReset && subject.files.installation.profile.tip === 'tree')
    throw cannotJump('this release does not go back past a reset');
  return jumping(subject, kept ? kept.entry.id : null, { undoes, messages: leaving.messages });
}

/** Only a copy can change a message. `lastId` ends what it takes over. */
function copying(
  { files, row, transcript }: Subject,
  by: string,
  lastId: string | undefined,
  copy: RepairedCopy,
): Draft['make'] {
  return () => {
    const replaced: Replacement = { by, at: files.now(), file: path.basename(transcript.file), lastId };
    return replaceByCopy(files, row, { reason: by, copy: { replaced }, lines: copy.lines() });
  };
}

async function rewind(subject: Subject, write: Revising & { action: 'rewind' }): Promise<Draft | string> {
  const { files, transcript } = subject;
  const { profile } = files.installation;
  const cut = await cutAfter(transcript, profile, write);
  if (!cut.first) return 'The conversation ends there already.';
  const poison = write.removePoison ? await searchPoison(transcript, profile, cut) : undefined;
  const { verdict, doubt } = verdictOn(poison);
  const make = poison?.carriers.length
    ? copying(subject, 'rewind', cut.kept?.entry.id, new RepairedCopy(transcript, profile, cut.kept?.position, poison))
    : await jumpingToCut(subject, cut);
  return { effects: [whatLeaves(cut), ...verdict, STAYS_ON_DISK], note: 'Rewound.', doubt, make };
}

async function repair(subject: Subject): Promise<Draft | string> {
  const { files, transcript } = subject;
  const { profile } = files.installation;
  const trial = new RepairedCopy(transcript, profile);
  for await (const _ of trial.lines());
  if (trial.mends().length === 0) return 'The transcript needs no repair.';
  const { kept } = await cutBefore(transcript, profile);
  return {
    effects: [`A repaired copy takes its place: ${trial.mends().join(', ')}.`, 'The original is archived as it is.'],
    note: 'Repaired.',
    make: copying(subject, 'repair', kept?.entry.id, new RepairedCopy(transcript, profile)),
  };
}

async function positionOf({ files, transcript }: Subject, id: string | undefined): Promise<number | undefined> {
  for await (const { position } of id === undefined ? [] : entriesOf(transcript, files.installation.profile, id))
    return position;
  return undefined;
}

async function undoInPlace(subject: Subject, { entry, position }: Placed): Promise<Draft> {
  const { files, transcript } = subject;
  const jump = jumpIn(entry);
  const what = jump ? 'rewind' : entry.type;
  if (jump && (await positionOf(subject, jump.from)) === undefined) throw nothingToUndo(files.key);
  const since = await cutBefore(transcript, files.installation.profile, position);
  return {
    effects: [takesBack(what, entryTime(entry), files.now()), whatWasSaidSince(since)],
    note: `The ${what} is undone.`,
    make: await (jump ? jumping(subject, jump.from, { undoes: what }) : jumpingToCut(subject, since, what)),
  };
}

/** What comes back has its own beginning, so a second undo goes one step further. */
async function undo(subject: Subject): Promise<Draft> {
  const { files, row, transcript } = subject;
  const { key, agentId, store, installation } = files;
  const session = { key, agentId, store, row };
  const source = installation.sources.find(({ location }) => location === store);
  const before = await predecessorOf(transcript, (await source?.earlierTranscripts(session)) ?? []);
  const change = await latestChange(transcript, installation.profile, before?.lastId);
  if (change) {
    await assertNoStrangers(installation, session, transcript);
    return undoInPlace(subject, change);
  }
  const restored = before?.transcript;
  if (!restored) throw nothingToUndo(key);
  if (restored.isInferred) {
    const message = `Nothing is undone: no record says which archive was the transcript of ${key}.`;
    const hint = `By its time it may be ${path.basename(restored.file)}. Read it with "clawscope session history ${restored.sessionId}".`;
    throw new Refusal('lineage-inferred', message, hint);
  }
  await assertNoStrangers(installation, session, restored);
  if (before.by === PARTED) throw wouldMix('That reset parted people whose chats had been mixed.');
  const since = await cutBefore(
    transcript,
    installation.profile,
    ((await positionOf(subject, before.lastId)) ?? -1) + 1,
  );
  return {
    effects: [takesBack(before.by, before.at, files.now()), whatWasSaidSince(since)],
    note: `The ${before.by} is undone.`,
    make: () => bringBack(files, row, restored),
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
  const subject = { files, row, transcript: files.transcript(row) };
  const draft = await (write.action === 'rewind'
    ? rewind(subject, write)
    : write.action === 'undo'
      ? undo(subject)
      : repair(subject));
  if (typeof draft === 'string') return nothingToDo(draft, { sessionKey: files.key, sessionId: row.sessionId });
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
        const { sessionId } = await withLock(subject.transcript.file, async () => {
          if (transcriptVersionOf(files, await files.row()) !== basis) throw changedMeanwhile(files.key);
          engine.host.assertNoGateway();
          return draft.make();
        });
        return { sessionKey: files.key, sessionId, status: 'done', note: draft.note, doubt: draft.doubt };
      } finally {
        release();
        engine.lanes.drain(inbox);
      }
    },
  };
}
