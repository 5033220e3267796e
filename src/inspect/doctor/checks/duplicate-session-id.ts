import { inSlices } from '../../../model/collections.ts';
import type { Finding } from '../../../model/finding.ts';
import type { Session } from '../../../model/session.ts';
import { listedKey } from '../../session-tree.ts';
import type { StateCheck } from '../check.ts';

const sharing = (session: Session, other: Session): Finding => ({
  code: 'duplicate-session-id',
  severity: 'error',
  message: `It has the same session id as ${other.key}, so each reads and writes the other's history.`,
  fix: 'Reset both sessions: each then gets an id of its own.',
  sessionKey: session.key,
  file: session.store,
});

export const duplicateSessionId: StateCheck = async ({ installation, signal }) => {
  const owners = new Map<string | undefined, Session>();
  const findings = new Map<Session, Finding>();
  for await (const sessions of inSlices(installation.sessions, signal)) {
    for (const session of sessions) {
      const owner = owners.get(session.row.sessionId);
      if (!owner && session.row.sessionId) owners.set(session.row.sessionId, session);
      if (!owner || listedKey(owner.key) === listedKey(session.key)) continue;
      findings.set(owner, sharing(owner, session)).set(session, sharing(session, owner));
    }
  }
  return [...findings.values()];
};
