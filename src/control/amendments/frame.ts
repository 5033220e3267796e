import type { Engine } from '../../engine/engine.ts';
import { SessionFiles } from '../../engine/sessions/session-files.ts';
import type { GatewayClient } from '../../gateway/client.ts';
import { fetchSessionRow } from '../../gateway/session.ts';
import type { Amendment } from '../../model/cure.ts';
import { NotFound, Refusal } from '../../model/errors.ts';
import { hasWork } from '../../model/inbox.ts';
import { t } from '../../model/language.ts';
import type { Row, Session, Target } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { termFor } from '../../model/terms.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { type Installation, requireFiles, transcriptOf } from '../../storage/installation.ts';
import { withLock } from '../../storage/write/lock.ts';
import { changedMeanwhile, isBusy, nothingToDo, type Prepared, type WriteResult } from '../backend.ts';
import { gatewayRowOf } from '../gateway/plan.ts';
import { cutBefore } from './cut.ts';

// What a rewind, an undo and a repair share: finding the transcript, and making sure that it stays as it was.

export interface OnFiles {
  files: SessionFiles;
  row: Row;
  transcript: Transcript;
}

/** An amendment of a transcript, before it is known whether anyone wants it. */
export interface TranscriptChange extends Pick<WriteResult, 'note' | 'doubt'> {
  effects: string[];
  /** Called under the transcript's lock. */
  make(): Promise<Row>;
}

export const transcriptVersionOf = (files: SessionFiles, row: Row): string =>
  `${row.sessionId} ${files.transcript(row).size()}`;

/** The session, if it is still the one that the operator named. */
export async function amendedSession(engine: Engine, target: Target): Promise<{ files: SessionFiles; row: Row }> {
  const files = new SessionFiles(engine.host, target);
  const row = await files.row();
  if (row.sessionId === undefined)
    throw new NotFound('session-not-found', t`${target.key} has no history.`, t`Send it a message first.`);
  if ((target.sessionId ?? row.sessionId) !== row.sessionId) throw changedMeanwhile(target.key);
  files.assertWritable(row);
  return { files, row };
}

/** `draftFor` gives a sentence if there is nothing to do. */
export async function amendOnFiles(
  engine: Engine,
  target: Target,
  draftFor: (subject: OnFiles) => Promise<TranscriptChange | string>,
): Promise<Prepared> {
  const { files, row } = await amendedSession(engine, target);
  const inbox = engine.inboxOf(files);
  if (hasWork(inbox.read())) throw isBusy(files.key);
  const basis = transcriptVersionOf(files, row);
  const subject = { files, row, transcript: files.transcript(row) };
  const draft = await draftFor(subject);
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

export interface AtGateway {
  client: GatewayClient;
  installation: Installation;
  session: Session;
  target: Target;
  transcript: Transcript;
  profile: Profile;
}

export function cannot(what: string, { can }: Installation, otherwise: string): Refusal {
  const hint = can.takeEngineWrites
    ? t`Stop the gateway and ask again: the built-in engine then does it on the files.`
    : otherwise;
  return new Refusal('unsupported', t`This gateway has no call to ${what}.`, hint);
}

export function calling(
  { client, target }: AtGateway,
  calls: () => Promise<unknown>,
  effects: string[],
  note: string,
  doubt?: string,
): Prepared {
  return {
    effects,
    async perform() {
      await calls();
      return {
        sessionKey: target.key,
        sessionId: (await fetchSessionRow(client, target))?.sessionId,
        status: 'done',
        note,
        doubt,
      };
    },
  };
}

export async function amendAtGateway(
  client: GatewayClient,
  installation: Installation,
  write: Amendment & { action: 'rewind' | 'undo' },
  prepare: (subject: AtGateway) => Promise<Prepared>,
): Promise<Prepared> {
  const { target } = write;
  const { profile, sessions } = installation;
  if (!client.hello?.features?.methods.includes('sessions.rewind'))
    throw cannot(
      t`${termFor(write.action)} a session`,
      installation,
      t`Stop it, and ask again on its machine. Or upgrade OpenClaw.`,
    );
  // The API shows neither what a reset left behind nor where a rewind came from.
  if (write.action === 'undo') requireFiles(installation);
  const row = await gatewayRowOf(client, target, false);
  if (row?.hasActiveRun) throw isBusy(target.key);
  const session = sessions.find(({ key, agentId }) => key === target.key && agentId === target.agentId);
  if (!session || session.row.sessionId !== row?.sessionId) throw changedMeanwhile(target.key);
  const subject = { client, installation, session, target, profile, transcript: transcriptOf(installation, session) };

  const basis = `${row?.sessionId} ${(await cutBefore(subject.transcript, profile)).kept?.entry.id}`;
  return { ...(await prepare(subject)), basis };
}
