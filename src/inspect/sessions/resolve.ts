import { BadInput, NotFound } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { listed } from '../../model/numbers.ts';
import type { Session } from '../../model/session.ts';
import type { ListScope, Transcript } from '../../model/source.ts';
import { mainKey, restOfKey } from '../../rules/keys.ts';
import {
  chosenAgent,
  type Installation,
  type InstallationOptions,
  openInstallation,
  transcriptOf,
} from '../../storage/installation.ts';
import { everyTranscript } from '../transcripts/sifting.ts';
import { namesOf } from './summary.ts';
import { whyEmpty } from './why-empty.ts';

export const mainKeyOf = (installation: Installation): string =>
  mainKey(chosenAgent(installation), installation.config.settings, installation.profile);

function candidateName(session: Session): string {
  const { key, agentId } = session;
  const [person] = namesOf(session);
  return key === 'global' ? `global (--agent ${agentId})` : person ? `${key} (${person})` : key;
}

function ambiguous(name: string, candidates: string[]): BadInput {
  const message = t`"${name}" fits ${candidates.length} sessions: ${listed(candidates, 8)}.`;
  return new BadInput('ambiguous-session', message, t`Give the whole of one.`);
}

function theOne(name: string, found: readonly Session[]): Session | undefined {
  const [shortest] = found.toSorted((a, b) => a.key.length - b.key.length);
  const isAlias = ({ key }: Session): boolean => key === `${shortest?.key}:run:${shortest?.row.sessionId}`;
  if (found.filter((session) => !isAlias(session)).length > 1) throw ambiguous(name, found.map(candidateName));
  return shortest;
}

const isWholeKey = (name: string): boolean => /^agent:[^:]+:./i.test(name);

/** An exact key, else `main`, a session id, a label, or a unique part of one. */
export function findSession(installation: Installation, name: string): Session | undefined {
  const wanted = fold(name);
  if (wanted === '') return undefined;
  const agent = chosenAgent(installation);
  if (wanted === 'main' || wanted === 'global') {
    const key = wanted === 'main' ? mainKeyOf(installation) : wanted;
    // Never a part of some other key: nearly all of them hold the word "main".
    return installation.sessions.find((session) => session.key === key && session.agentId === agent);
  }
  const labelsOf = ({ key, row }: Session): string[] => [key, row.sessionId, row.label, row.displayName].map(fold);
  const tests: ((session: Session) => boolean)[] = [
    ({ key }) => key === name,
    (session) => labelsOf(session).includes(wanted),
    ({ key }) => fold(restOfKey(key)) === wanted,
    // As lists write another agent's key: `ops/main`.
    ({ key }) => fold(key) === `agent:${wanted.replace('/', ':')}`,
    // A whole key that names no session is a mistake, not the start of someone else's.
    (session) => !isWholeKey(wanted) && labelsOf(session).some((known) => known.includes(wanted)),
  ];
  for (const test of tests) {
    const found = theOne(name, installation.sessions.filter(test));
    if (found) return found;
  }
  return undefined;
}

/** The session of a person with this name or id. A row names only its latest sender, so the transcripts are read. */
export async function findByPerson(installation: Installation, name: string): Promise<Session | undefined> {
  if (['', 'main', 'global'].includes(fold(name)) || isWholeKey(name)) return undefined;
  const { sessionsOfPerson } = await import('../routes/writers.ts');
  return theOne(name, await sessionsOfPerson(installation, name));
}

export function noSuchSession(installation: Installation, name: string): NotFound {
  const unreadable = installation.problems.find(({ severity }) => severity === 'error');
  const message = t`No session matches "${name}"${unreadable ? t`, but not all can be read: ${unreadable.message}` : '.'}`;
  const hint = unreadable?.fix ?? whyEmpty(installation) ?? t`"clawscope session list" shows the keys.`;
  return new NotFound('session-not-found', message, hint);
}

export async function resolveSession(installation: Installation, name: string): Promise<Session> {
  const session = findSession(installation, name) ?? (await findByPerson(installation, name));
  if (!session) throw noSuchSession(installation, name);
  return session;
}

/** Like `resolveSession`, but the id of an archived or orphaned transcript works too. */
export async function resolveTranscript(
  installation: Installation,
  name: string,
): Promise<{ session?: Session; transcript: Transcript }> {
  const session = findSession(installation, name);
  if (session) return { session, transcript: transcriptOf(installation, session) };
  const wanted = fold(name);
  // A directory that cannot be read is among the installation's problems, which `noSuchSession` names.
  const stored = await everyTranscript(installation, { onSkipped: () => {} });
  const found = stored.filter(({ sessionId }) => wanted.length >= 4 && fold(sessionId).startsWith(wanted));
  const exact = found.filter(({ sessionId }) => fold(sessionId) === wanted);
  const fitting = exact.length > 0 ? exact : found;
  const ids = [...new Set(fitting.map(({ sessionId }) => sessionId))];
  if (ids.length > 1) throw ambiguous(name, ids);
  const transcript = fitting.find(({ status }) => status !== 'backup') ?? fitting[0];
  if (transcript) return { transcript };
  const theirs = await resolveSession(installation, name);
  return { session: theirs, transcript: transcriptOf(installation, theirs) };
}

/** `one`: those about a command's first argument. `outlines`: only each key, with its id and time. */
export type RowsNeeded = 'one' | 'outlines';

/** A key, whole or as lists shorten it, or a session id. Any other name has to be compared with every row. */
export const isWholeName = (name: string): boolean =>
  /^main$|[:/]|^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(name);

/** Where a name turns out to be only a part of one, or an archive's, every row is read after all. */
export async function openInScope(options: InstallationOptions, scope?: ListScope): Promise<Installation> {
  const narrow = await openInstallation({ ...options, scope });
  const isEnough =
    typeof scope !== 'object' || !('about' in scope) || scope.about.every((name) => findSession(narrow, name));
  return isEnough ? narrow : openInstallation(options, narrow);
}
