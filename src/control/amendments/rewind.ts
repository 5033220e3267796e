import { jumpTo } from '../../engine/sessions/amend.ts';
import { ownerParams } from '../../gateway/session.ts';
import type { Amendment } from '../../model/cure.ts';
import { Refusal } from '../../model/errors.ts';
import type { Jump } from '../../model/jump.ts';
import { t } from '../../model/language.ts';
import { counted } from '../../model/numbers.ts';
import type { Target } from '../../model/session.ts';
import { listedKey } from '../../rules/keys.ts';
import { startsTurn } from '../../rules/turns/turn.ts';
import { nothingToDo, type Prepared } from '../backend.ts';
import { callOnce } from '../gateway/steps.ts';
import { type Cut, cutAfter, cutAtTurn, cutBefore, STAYS_ON_DISK, whatLeaves } from './cut.ts';
import { type AtGateway, calling, type OnFiles, type TranscriptChange } from './frame.ts';
import { searchPoison, verdictOn } from './poison-search.ts';
import { copying, RepairedCopy } from './repair.ts';

const cannotJump = (why: string): Refusal =>
  new Refusal('unsupported', t`Nothing was done: ${why}.`, t`Reset the session instead. Its history is kept.`);

/** One appended entry, after which the conversation goes on from `to`. */
export async function jumping(
  subject: OnFiles,
  to: string | null | undefined,
  jump: Omit<Jump, 'from'>,
): Promise<TranscriptChange['make']> {
  const { files, row, transcript } = subject;
  const from = (await cutBefore(transcript, files.installation.profile)).kept?.entry.id;
  if (from === undefined || to === undefined) throw cannotJump(t`the entries of this transcript have no ids`);
  const [sharer] = files.sharers(row).filter((key) => listedKey(key) !== listedKey(files.key));
  if (sharer) throw cannotJump(t`${sharer} has the same transcript, and would go back too`);
  return () => jumpTo(files, row, to, { ...jump, from });
}

export function jumpingToCut(
  subject: OnFiles,
  { kept, leaving }: Cut,
  undoes?: string,
): Promise<TranscriptChange['make']> {
  if (leaving.hasReset && subject.files.installation.profile.tip === 'tree')
    throw cannotJump(t`this release does not go back past a reset`);
  return jumping(subject, kept ? kept.entry.id : null, { undoes, messages: leaving.messages });
}

export async function rewindOnFiles(
  subject: OnFiles,
  write: Amendment & { action: 'rewind' },
): Promise<TranscriptChange | string> {
  const { files, transcript } = subject;
  const { profile } = files.installation;
  const cut = await cutAfter(transcript, profile, write);
  if (!cut.first) return t`The conversation ends there already.`;
  const poison = write.removePoison ? await searchPoison(transcript, profile, cut) : undefined;
  const { verdict, doubt } = verdictOn(poison);
  const make = poison?.carriers.length
    ? copying(subject, 'rewind', cut.kept?.entry.id, new RepairedCopy(transcript, profile, cut.kept?.position, poison))
    : await jumpingToCut(subject, cut);
  return { effects: [whatLeaves(cut), ...verdict, STAYS_ON_DISK], note: t`Rewound.`, doubt, make };
}

export const ONLY_WHOLE_TURNS = t`A gateway can go back only to just before a person's message`;

export const goBack = ({ client, target }: AtGateway, { first }: Cut): Promise<unknown> =>
  callOnce(client, 'sessions.rewind', { sessionKey: target.key, ...ownerParams(target), entryId: first?.entry.id });

/** `sessions.rewind` answers that it went back past a reset, and the gateway then ignores that. */
export const pastAReset = ({ key }: Target): Refusal =>
  new Refusal(
    'unsupported',
    t`A gateway cannot take ${key} back past a reset.`,
    t`Nothing is lost: History and search show what came before it, and "clawscope session export" saves it. Send the session what it should know again.`,
  );

/** The nearest cut at or before `position` that `sessions.rewind` can make. */
export async function reachableCut({ transcript, profile, target }: AtGateway, position: number): Promise<Cut> {
  const cut = await cutAtTurn(transcript, profile, position);
  if (cut?.leaving.hasReset) throw pastAReset(target);
  if (cut) return cut;
  throw new Refusal(
    'unsupported',
    t`${ONLY_WHOLE_TURNS}, and ${target.key} has none there.`,
    t`Reset the session instead.`,
  );
}

export async function rewindAtGateway(subject: AtGateway, write: Amendment & { action: 'rewind' }): Promise<Prepared> {
  const { transcript, profile, target } = subject;
  const wanted = await cutAfter(transcript, profile, write);
  if (!wanted.first)
    return nothingToDo(t`The conversation ends there already.`, {
      sessionKey: target.key,
      sessionId: transcript.sessionId,
    });
  const poison = write.removePoison ? await searchPoison(transcript, profile, wanted) : undefined;
  const carrier = poison?.carriers.at(-1);
  const cut = await reachableCut(subject, (carrier ?? wanted.first).position);
  const cost = carrier
    ? t`A gateway cannot edit a message, so this goes back to before the poison, which costs ${counted(cut.leaving.turns - wanted.leaving.turns, 'good turn')}.`
    : !startsTurn(wanted.first.entry) && t`${ONLY_WHOLE_TURNS}, so this costs the turn that the entry is in.`;
  const { verdict, doubt } = verdictOn(poison);
  const costs = cost ? [cost] : [];
  const effects = [whatLeaves(cut), ...verdict, ...costs, STAYS_ON_DISK];
  return calling(subject, () => goBack(subject, cut), effects, [t`Rewound.`, ...costs].join(' '), doubt);
}
