import fs from 'node:fs';
import path from 'node:path';
import { previewOf } from '../../src/inspect/context/preview.ts';
import { readContext } from '../../src/inspect/context/source.ts';
import { markerIn } from '../../src/rules/pruning/markers.ts';
import { isRuntimeContext } from '../../src/rules/turns/speakers.ts';
import { closeInstallation, openInstallation, transcriptOf } from '../../src/storage/installation.ts';

export async function withSession(stateDir, key, use) {
  const installation = await openInstallation({ stateDir, env: { HOME: path.dirname(stateDir) } });
  const session = installation.sessions.find((one) => one.key === key);
  return use(installation, session).finally(() => closeInstallation(installation));
}

/** The preview of a next `message` or, without one, of the running turn's next call. */
export async function requestIn(installation, session, { message, now, isUnderWay }) {
  const source = await readContext(installation, session);
  // What the gateway has just noted for this very request, such as its cuts, the preview has to work out itself.
  const isEarly = (entry) => (markerIn(entry) && !entry.data.timestamp) || (message && isRuntimeContext(entry));
  if (isUnderWay) source.branch = source.branch.slice(0, source.branch.findLastIndex((entry) => !isEarly(entry)) + 1);
  if (message === undefined) source.turn = { id: 'running' };
  return previewOf(installation, source, { config: installation.config, now, message }).request;
}

/** The whole transcript, with its bytes as Latin-1. */
export async function linesOf(installation, session) {
  let lines = '';
  for await (const { bytes } of transcriptOf(installation, session).chunks()) lines += bytes.toString('latin1');
  return lines;
}

/** The files of a state directory that holds this session alone, as JSONL whatever the release. Bytes are Latin-1. */
export async function filesOf(installation, session) {
  const { stateDir, configFile } = installation.paths;
  const transcript = await linesOf(installation, session);
  const rows = JSON.stringify({ [session.key]: { ...session.row, sessionFile: undefined } });
  const media = [...transcript.matchAll(/media(?::\/)?\/(inbound\/[\w.-]+)/g)].map(([, name]) => `media/${name}`);
  const present = media.filter((name) => fs.existsSync(path.join(stateDir, name)));
  return {
    'openclaw.json': fs.readFileSync(configFile, 'latin1'),
    'agents/main/sessions/sessions.json': Buffer.from(rows).toString('latin1'),
    [`agents/main/sessions/${session.row.sessionId}.jsonl`]: transcript,
    ...Object.fromEntries(present.map((name) => [name, fs.readFileSync(path.join(stateDir, name), 'latin1')])),
  };
}
