import fs from 'node:fs';
import path from 'node:path';
import { inSlices } from '../../model/collections.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { counted } from '../../model/numbers.ts';
import type { Session } from '../../model/session.ts';
import { listedKey } from '../../rules/keys.ts';
import { missingStore, NO_FILES_HINT } from '../../storage/installation.ts';
import { agentStores } from '../../storage/layout.ts';
import type { StateCheck } from './check.ts';

const sharing = (session: Session, other: Session): Finding => ({
  code: 'duplicate-session-id',
  severity: 'error',
  message: t`It has the same session id as ${other.key}, so each reads and writes the other's history.`,
  fix: t`Reset both sessions: each then gets an id of its own.`,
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

export const orphanTranscript: StateCheck = ({ installation: { problems }, strays }) => {
  // Where a store or a row cannot be read, it may well refer to the file.
  const inDoubt = new Set(
    problems.filter(({ severity }) => severity === 'error').map(({ file = '' }) => path.dirname(file)),
  );
  return strays
    .filter(({ file }) => !inDoubt.has(path.dirname(file)))
    .map(({ file, sessionId }) => ({
      code: 'orphan-transcript',
      severity: 'info',
      message: t`No session refers to this transcript, so the model no longer sees it.`,
      fix: t`Read it with "clawscope session history ${sessionId}". Move it away if it is not needed.`,
      file,
    }));
};

export const lostStore: StateCheck = ({ installation: { sources, problems }, strays }) =>
  sources
    .filter(
      ({ files, location }) => files && !fs.existsSync(location) && !problems.some(({ file }) => file === location),
    )
    .filter(({ files }) => strays.some(({ file }) => path.dirname(file) === files?.directory))
    .map(({ location }) => missingStore(location, t`${location} is missing, though there are transcripts beside it.`));

export const foreignSessionFile: StateCheck = async ({ installation: { sessions, detection }, signal }) => {
  const foreign: Session[] = [];
  const isForeign = new Map<string, boolean>();
  for await (const some of inSlices(detection.owner === 'openclaw' ? sessions : [], signal)) {
    for (const session of some) {
      const { sessionFile: file } = session.row;
      if (!file?.endsWith('.jsonl')) continue;
      const directory = file.slice(0, Math.max(file.lastIndexOf('/'), file.lastIndexOf('\\')) + 1);
      if (!isForeign.has(directory))
        isForeign.set(directory, path.win32.isAbsolute(directory) && !fs.existsSync(directory));
      if (isForeign.get(directory)) foreign.push(session);
    }
  }
  return foreign.slice(0, 1).map(({ store: file }) => ({
    code: 'foreign-session-file',
    severity: 'info',
    message: t`In ${counted(foreign.length, 'row')}, sessionFile names a directory that is not on this machine. clawscope looks beside the store; OpenClaw may not.`,
    fix: t`Nothing, for a copy that is only read. Before a gateway runs here, correct those paths.`,
    file,
  }));
};

export const unusedStore: StateCheck = ({ installation: { paths, config, sources } }) => {
  if (!sources.every(({ files }) => files) || !config.settings.session?.store) return [];
  return agentStores(paths, { ...config.settings, session: {} })
    .filter(({ store }) => fs.existsSync(store) && !sources.some(({ location }) => location === store))
    .map(({ store }) => ({
      code: 'unused-store',
      severity: 'info',
      message: t`${store} is not read, since session.store points elsewhere. Its sessions were not examined.`,
      fix: t`To examine them, as in a directory copied from another machine, add --set session.store=null.`,
      ...config.locate('session.store'),
    }));
};

export const transcriptsUnread: StateCheck = ({ installation: { can } }) =>
  !can.readFiles
    ? [
        {
          code: 'transcripts-unread',
          severity: 'info',
          message: t`No transcript was checked for damage: a gateway's API does not serve them as they are stored.`,
          fix: NO_FILES_HINT,
        },
      ]
    : [];
