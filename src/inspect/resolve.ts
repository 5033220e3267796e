import { BadInput, NotFound } from '../model/errors.ts';
import { fold } from '../model/lenient.ts';
import type { Session } from '../model/session.ts';
import type { Transcript } from '../model/source.ts';
import { mainKey, restOfKey } from '../rules/keys.ts';
import { chosenAgent, type Installation, transcriptOf } from '../storage/installation.ts';
import { whyEmpty } from './summary.ts';

const SHOWN_CANDIDATES = 8;

export const mainKeyOf = (installation: Installation): string =>
  mainKey(chosenAgent(installation), installation.config.settings, installation.profile);

function ambiguous(name: string, candidates: Session[]): BadInput {
  const shown = candidates
    .slice(0, SHOWN_CANDIDATES)
    .map(({ key, agentId }) => (key === 'global' ? `global (--agent ${agentId})` : key));
  const more = candidates.length - shown.length;
  const list = [...shown, ...(more > 0 ? [`and ${more} more`] : [])].join(', ');
  return new BadInput(
    'ambiguous-session',
    `"${name}" fits ${candidates.length} sessions: ${list}.`,
    'Give the whole key.',
  );
}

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
  const namesOf = ({ key, row }: Session): string[] => [key, row.sessionId, row.label, row.displayName].map(fold);
  const tests: ((session: Session) => boolean)[] = [
    ({ key }) => key === name,
    (session) => namesOf(session).includes(wanted),
    ({ key }) => fold(restOfKey(key)) === wanted,
    // A whole key that names no session is a mistake, not the start of someone else's.
    (session) => !/^agent:[^:]+:./.test(wanted) && namesOf(session).some((known) => known.includes(wanted)),
  ];
  for (const test of tests) {
    const found = installation.sessions.filter(test);
    const [shortest] = found.toSorted((a, b) => a.key.length - b.key.length);
    const isAlias = ({ key }: Session): boolean => key === `${shortest?.key}:run:${shortest?.row.sessionId}`;
    if (found.filter((session) => !isAlias(session)).length > 1) throw ambiguous(name, found);
    if (shortest) return shortest;
  }
  return undefined;
}

export function noSuchSession(installation: Installation, name: string): NotFound {
  const unreadable = installation.problems[0]?.message;
  const hint =
    whyEmpty(installation) ?? `${unreadable ? `${unreadable} ` : ''}"clawscope session list" shows the keys.`;
  return new NotFound('session-not-found', `No session matches "${name}".`, hint);
}

export function resolveSession(installation: Installation, name: string): Session {
  const session = findSession(installation, name);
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
  const stored = (await Promise.all(installation.sources.map((source) => source.allTranscripts()))).flat();
  const found = stored.filter(({ sessionId }) => wanted.length >= 4 && fold(sessionId).startsWith(wanted));
  const transcript = found.find(({ status }) => status !== 'backup') ?? found[0];
  if (transcript && found.every(({ sessionId }) => sessionId === transcript.sessionId)) return { transcript };
  throw noSuchSession(installation, name);
}
