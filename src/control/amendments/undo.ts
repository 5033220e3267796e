import path from 'node:path';
import { bringBack } from '../../engine/sessions/amend.ts';
import { ownerParams } from '../../gateway/session.ts';
import { addressFor } from '../../inspect/routes/placement.ts';
import { readSenders } from '../../inspect/routes/read-senders.ts';
import { SenderEvidence } from '../../inspect/routes/sender-evidence.ts';
import { senderList } from '../../inspect/routes/senders.ts';
import { PARTED } from '../../model/cure.ts';
import { entryTime } from '../../model/entry.ts';
import { Refusal } from '../../model/errors.ts';
import { jumpIn } from '../../model/jump.ts';
import { t } from '../../model/language.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { termFor } from '../../model/terms.ts';
import { roughDuration } from '../../model/time.ts';
import { kindOf } from '../../rules/keys.ts';
import { route } from '../../rules/routing.ts';
import type { Installation } from '../../storage/installation.ts';
import type { Prepared } from '../backend.ts';
import { callOnce } from '../gateway/steps.ts';
import { cutBefore, entriesOf, Leaving, type Placed, whatWasSaidSince } from './cut.ts';
import { type AtGateway, calling, type OnFiles, type TranscriptChange } from './frame.ts';
import { latestChange, latestLeaf, predecessorOf } from './latest-change.ts';
import { goBack, jumping, jumpingToCut, ONLY_WHOLE_TURNS, pastAReset, reachableCut } from './rewind.ts';

const nothingToUndo = (key: string): Refusal =>
  new Refusal(
    'nothing-to-undo',
    t`${key} has no reset, rewind or compaction to take back, or its archive is gone.`,
    t`"clawscope session show" lists its earlier transcripts.`,
  );

const takesBack = (what: string, at: number | undefined, now: number): string =>
  at === undefined
    ? t`It takes back the ${termFor(what)}.`
    : t`It takes back the ${termFor(what)} of ${roughDuration(Math.max(0, now - at))} ago.`;

/** Refuses to give a session back a history that holds someone whose messages now go elsewhere. */
async function assertNoStrangers(installation: Installation, session: Session, history: Transcript): Promise<void> {
  if (kindOf(session.key, session.row) !== 'main') return;
  const { config, profile } = installation;
  const digest = await readSenders(history, profile);
  const { senders } = await SenderEvidence.of(installation).sendersOf(session, history, digest);
  const strangers = senders.filter(
    (sender) => route(addressFor(session, sender), config.settings, profile).sessionKey !== session.key,
  );
  if (strangers.length === 0) return;
  throw wouldMix(t`That history holds messages of ${senderList(strangers)}, who no longer writes to ${session.key}.`);
}

const wouldMix = (why: string): Refusal =>
  new Refusal(
    'would-mix-people',
    t`Nothing is undone. ${why}`,
    t`It stays readable in History and in search, and "clawscope session fork" copies it to a sandbox.`,
  );

async function positionOf({ files, transcript }: OnFiles, id: string | undefined): Promise<number | undefined> {
  for await (const { position } of id === undefined ? [] : entriesOf(transcript, files.installation.profile, id))
    return position;
  return undefined;
}

async function undoInPlace(subject: OnFiles, { entry, position }: Placed): Promise<TranscriptChange> {
  const { files, transcript } = subject;
  const jump = jumpIn(entry);
  const what = jump ? 'rewind' : entry.type;
  if (jump && (await positionOf(subject, jump.from)) === undefined) throw nothingToUndo(files.key);
  const since = await cutBefore(transcript, files.installation.profile, position);
  return {
    effects: [takesBack(what, entryTime(entry), files.now()), whatWasSaidSince(since)],
    note: t`The ${termFor(what)} is undone.`,
    make: await (jump ? jumping(subject, jump.from, { undoes: what }) : jumpingToCut(subject, since, what)),
  };
}

/** What comes back has its own beginning, so a second undo goes one step further. */
export async function undoOnFiles(subject: OnFiles): Promise<TranscriptChange> {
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
    const message = t`Nothing is undone: no record says which archive was the transcript of ${key}.`;
    const hint = t`By its time it may be ${path.basename(restored.file)}. Read it with "clawscope session history ${restored.sessionId}".`;
    throw new Refusal('lineage-inferred', message, hint);
  }
  await assertNoStrangers(installation, session, restored);
  if (before.by === PARTED) throw wouldMix(t`That reset parted people whose chats had been mixed.`);
  const since = await cutBefore(
    transcript,
    installation.profile,
    ((await positionOf(subject, before.lastId)) ?? -1) + 1,
  );
  return {
    effects: [takesBack(before.by, before.at, files.now()), whatWasSaidSince(since)],
    note: t`The ${before.by} is undone.`,
    make: () => bringBack(files, row, restored),
  };
}

export async function undoAtGateway(subject: AtGateway): Promise<Prepared> {
  const { installation, session, transcript, profile, target } = subject;
  await assertNoStrangers(installation, session, transcript);
  const boundary = await latestChange(transcript, profile);
  const leaf = await latestLeaf(transcript, profile, boundary?.position);
  // The built-in engine may have rewound it before the state moved into a database.
  const fromId = leaf?.fromId ?? (boundary && jumpIn(boundary.entry)?.from);
  const latest = leaf ?? boundary;
  if (!latest) throw nothingToUndo(target.key);
  if (latest.entry.type === 'reset') throw pastAReset(target);
  const what = fromId ? 'rewind' : latest.entry.type;
  const since = await cutBefore(transcript, profile, latest.position);
  const effects = [takesBack(what, entryTime(latest.entry), Date.now()), whatWasSaidSince(since)];
  if (fromId)
    return calling(
      subject,
      () =>
        callOnce(subject.client, 'sessions.branches.switch', {
          sessionKey: target.key,
          ...ownerParams(target),
          leafEntryId: fromId,
        }),
      effects,
      t`The rewind is undone.`,
    );
  const cut = await reachableCut(subject, latest.position);
  const lastTurn = new Leaving(profile);
  if (cut.first) lastTurn.add(cut.first.entry);
  const cost = t`${ONLY_WHOLE_TURNS}, so this costs the last turn before the ${termFor(what)}: ${lastTurn.quotes()}.`;
  return calling(subject, () => goBack(subject, cut), [...effects, cost], t`The ${termFor(what)} is undone. ${cost}`);
}
