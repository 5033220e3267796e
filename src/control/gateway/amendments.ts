import type { GatewayClient } from '../../gateway/client.ts';
import { fetchSessionRow, ownerParams } from '../../gateway/session.ts';
import type { Amendment } from '../../model/cure.ts';
import { entryTime } from '../../model/entry.ts';
import { Refusal } from '../../model/errors.ts';
import { jumpIn } from '../../model/jump.ts';
import { counted } from '../../model/numbers.ts';
import type { Target } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { type Installation, requireFiles, transcriptOf } from '../../storage/installation.ts';
import { changedMeanwhile, isBusy, nothingToDo, type Prepared } from '../backend.ts';
import {
  type Cut,
  cutAfter,
  cutAtTurn,
  cutBefore,
  Leaving,
  STAYS_ON_DISK,
  startsTurn,
  whatLeaves,
  whatWasSaidSince,
} from '../history/cut.ts';
import { searchPoison, verdictOn } from '../history/poison-search.ts';
import { assertNoStrangers } from '../history/strangers.ts';
import { latestChange, latestLeaf, nothingToUndo, takesBack } from '../history/undo.ts';
import { prepareConfigPatch } from './configure.ts';
import { gatewayRowOf } from './plan.ts';
import { callOnce } from './steps.ts';

interface Subject {
  client: GatewayClient;
  target: Target;
  transcript: Transcript;
  profile: Profile;
}

const ONLY_WHOLE_TURNS = "A gateway can go back only to just before a person's message";

function cannot(what: string, { can }: Installation, otherwise: string): Refusal {
  const hint = can.takeEngineWrites
    ? 'Stop the gateway and ask again: the embedded engine then does it on the files.'
    : otherwise;
  return new Refusal('unsupported', `This gateway has no call to ${what}.`, hint);
}

function calling(
  { client, target }: Subject,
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

const goBack = ({ client, target }: Subject, { first }: Cut): Promise<unknown> =>
  callOnce(client, 'sessions.rewind', { sessionKey: target.key, ...ownerParams(target), entryId: first?.entry.id });

/** `sessions.rewind` answers that it went back past a reset, and the gateway then ignores that. */
const pastAReset = ({ key }: Target): Refusal =>
  new Refusal(
    'unsupported',
    `A gateway cannot take ${key} back past a reset.`,
    'Nothing is lost: History and search show what came before it, and "clawscope session export" saves it. Send the session what it should know again.',
  );

/** The nearest cut at or before `position` that `sessions.rewind` can make. */
async function reachableCut({ transcript, profile, target }: Subject, position: number): Promise<Cut> {
  const cut = await cutAtTurn(transcript, profile, position);
  if (cut?.leaving.hasReset) throw pastAReset(target);
  if (cut) return cut;
  throw new Refusal(
    'unsupported',
    `${ONLY_WHOLE_TURNS}, and ${target.key} has none there.`,
    'Reset the session instead.',
  );
}

async function rewind(subject: Subject, write: Amendment & { action: 'rewind' }): Promise<Prepared> {
  const { transcript, profile, target } = subject;
  const wanted = await cutAfter(transcript, profile, write);
  if (!wanted.first)
    return nothingToDo('The conversation ends there already.', {
      sessionKey: target.key,
      sessionId: transcript.sessionId,
    });
  const poison = write.removePoison ? await searchPoison(transcript, profile, wanted) : undefined;
  const carrier = poison?.carriers.at(-1);
  const cut = await reachableCut(subject, (carrier ?? wanted.first).position);
  const cost = carrier
    ? `A gateway cannot edit a message, so this goes back to before the poison, which costs ${counted(cut.leaving.turns - wanted.leaving.turns, 'good turn')}.`
    : !startsTurn(wanted.first.entry) && `${ONLY_WHOLE_TURNS}, so this costs the turn that the entry is in.`;
  const { verdict, doubt } = verdictOn(poison);
  const costs = cost ? [cost] : [];
  const effects = [whatLeaves(cut), ...verdict, ...costs, STAYS_ON_DISK];
  return calling(subject, () => goBack(subject, cut), effects, ['Rewound.', ...costs].join(' '), doubt);
}

async function undo(subject: Subject): Promise<Prepared> {
  const { transcript, profile, target } = subject;
  const boundary = await latestChange(transcript, profile);
  const leaf = await latestLeaf(transcript, profile, boundary?.position);
  // The embedded engine may have rewound it before the state moved into a database.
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
      'The rewind is undone.',
    );
  const cut = await reachableCut(subject, latest.position);
  const lastTurn = new Leaving(profile);
  if (cut.first) lastTurn.add(cut.first.entry);
  const cost = `${ONLY_WHOLE_TURNS}, so this costs the last turn before the ${what}: ${lastTurn.quotes()}.`;
  return calling(subject, () => goBack(subject, cut), [...effects, cost], `The ${what} is undone. ${cost}`);
}

async function revise(
  client: GatewayClient,
  installation: Installation,
  write: Amendment & { action: 'rewind' | 'undo' },
): Promise<Prepared> {
  const { target } = write;
  const { profile, sessions } = installation;
  if (!client.hello?.features?.methods.includes('sessions.rewind'))
    throw cannot(
      `${write.action} a session`,
      installation,
      'Stop it, and ask again on its machine. Or upgrade OpenClaw.',
    );
  // The API shows neither what a reset left behind nor where a rewind came from.
  if (write.action === 'undo') requireFiles(installation);
  const row = await gatewayRowOf(client, target, false);
  if (row?.hasActiveRun) throw isBusy(target.key);
  const session = sessions.find(({ key, agentId }) => key === target.key && agentId === target.agentId);
  if (!session || session.row.sessionId !== row?.sessionId) throw changedMeanwhile(target.key);
  const subject = { client, target, profile, transcript: transcriptOf(installation, session) };
  if (write.action === 'undo') await assertNoStrangers(installation, session, subject.transcript);
  const basis = `${row?.sessionId} ${(await cutBefore(subject.transcript, profile)).kept?.entry.id}`;
  return { ...(await (write.action === 'rewind' ? rewind(subject, write) : undo(subject))), basis };
}

async function unpinModel(client: GatewayClient, target: Target): Promise<Prepared> {
  const { sessionId, model } = (await gatewayRowOf(client, target, false)) ?? {};
  return {
    effects: [`The session leaves ${model ?? 'its own model'}, and the config chooses its model again.`],
    basis: model,
    async perform() {
      await callOnce(client, 'sessions.patch', { key: target.key, ...ownerParams(target), model: null });
      return { sessionKey: target.key, sessionId, status: 'done', note: "It is back on the config's model." };
    },
  };
}

export async function prepareGatewayAmendment(
  client: GatewayClient,
  installation: Installation,
  write: Amendment,
): Promise<Prepared> {
  switch (write.action) {
    case 'configure':
      return prepareConfigPatch(client, installation, write.changes);
    case 'rewind':
    case 'undo':
      return revise(client, installation, write);
    case 'unpin-model':
      return unpinModel(client, write.target);
    case 'repair':
      throw cannot('repair a transcript', installation, 'Rewind the session to before the fault, or reset it.');
    default:
      throw cannot('change that file', installation, 'Stop the gateway, and do it by hand.');
  }
}
