import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Entry } from '../model/entry.ts';
import { Refusal } from '../model/errors.ts';
import { t } from '../model/language.ts';
import { isInside, unlessMissing } from '../model/paths.ts';
import type { Row, Session } from '../model/session.ts';
import type { Transcript } from '../model/source.ts';
import type { Job } from '../model/time.ts';
import { DEFAULT_AGENT, normaliseId } from '../rules/keys.ts';
import { modelOf } from '../rules/model.ts';
import type { Profile } from '../rules/profiles/profile.ts';
import { countsAfter } from '../rules/token-count.ts';
import { type BranchLine, type WalkOptions, walkBranch } from '../storage/branch.ts';
import { type Installation, transcriptOf } from '../storage/installation.ts';
import { storePath } from '../storage/layout.ts';
import { oldestFirst } from '../storage/oldest-first.ts';
import { makeDirectory, writeAtomically } from '../storage/write/files.ts';
import { markNative } from '../storage/write/marker.ts';
import { writeStore } from '../storage/write/store.ts';
import { headerEntry, toJsonl } from '../storage/write/transcript.ts';
import { recordWrite } from './record.ts';
import { keyVariableOf, sandboxConfig } from './sandbox-config.ts';
import { saveNew } from './save.ts';

interface ForkSource {
  session: Session;
  /** The last entry to copy. Default: the tip. */
  upTo?: { entryId: string; transcript: Transcript };
}

export interface Fork {
  stateDir: string;
  sessionKey: string;
  sessionId: string;
  /** Where the sandbox looks for its model's key. */
  keyVariable: string;
  messages: number;
  /** What could not be copied. */
  skipped: string[];
}

/** What lies behind a gap is not sent to the model, and would be if the copy joined it up. */
async function* readableBranch(
  transcript: Transcript,
  profile: Profile,
  walk: WalkOptions,
  skipped: Set<string>,
): AsyncGenerator<BranchLine> {
  for await (const line of walkBranch(transcript, profile, walk)) {
    if (line.behindGap) return void skipped.add(t`everything before an entry whose parent cannot be read`);
    if (line.entry) yield line;
    else skipped.add(t`${transcript.file}: the line at ${line.position} ${line.damage}`);
  }
}

/** The branch as one straight line, which every set of rules reads alike. */
async function* copiedLines(
  header: object,
  pages: AsyncIterable<BranchLine[]>,
  onEntry: (entry: Entry) => void,
): AsyncGenerator<string> {
  yield toJsonl([header]);
  let tip: string | null = null;
  const chained = (line: BranchLine): object => {
    const parentId = tip;
    tip = line.entry?.id ?? randomUUID();
    if (line.entry) onEntry(line.entry);
    return { ...JSON.parse(line.text), id: tip, parentId };
  };
  for await (const lines of pages) yield toJsonl(lines.map(chained));
}

async function fill(installation: Installation, source: ForkSource, stateDir: string, job: Job): Promise<Fork> {
  const { config, profile, paths } = installation;
  const { session, upTo } = source;
  const transcript = upTo?.transcript ?? transcriptOf(installation, session);
  const [sessionKey, sessionId, now] = [session.key, randomUUID(), Date.now()];
  const agentId = normaliseId(session.agentId, DEFAULT_AGENT);
  const store = storePath({ ...paths, stateDir }, {}, agentId);
  makeDirectory(stateDir, path.dirname(store));

  const { label, displayName, chatType } = session.row;
  const header = headerEntry(
    { id: sessionId, sessionKey, cwd: path.join(stateDir, 'workspace'), row: { label, chatType } },
    now,
  );
  const walk = { ...job, from: upTo?.entryId, size: transcript.size() };
  // A set, because the branch is walked twice.
  const skipped = new Set<string>();
  const pages = oldestFirst((options) => readableBranch(transcript, profile, options, skipped), walk);
  const counts: Row = { compactionCount: 0 };
  let messages = 0;
  const lines = copiedLines({ ...header, parentSession: transcript.sessionId }, pages, (entry) => {
    Object.assign(counts, countsAfter(entry, counts));
    if (entry.message) messages++;
  });
  await saveNew(path.join(path.dirname(store), `${sessionId}.jsonl`), lines);

  const model = modelOf(session, config, profile);
  const clocks = { updatedAt: now, sessionStartedAt: now, lastInteractionAt: now };
  const used = { model: model.id, modelProvider: model.provider, contextTokens: model.window };
  writeStore(store, { [sessionKey]: { sessionId, label, displayName, chatType, ...clocks, ...counts, ...used } });
  writeAtomically(path.join(stateDir, 'openclaw.json'), sandboxConfig(installation, agentId, model));
  await markNative(stateDir);
  const sandbox = { ...installation, paths: { ...installation.paths, stateDir } };
  recordWrite(sandbox, { action: 'fork', route: 'file', sessionKey, target: stateDir, outcome: 'done' });
  return { stateDir, sessionKey, sessionId, keyVariable: keyVariableOf(model), messages, skipped: [...skipped] };
}

/** Copies one session into a new native state directory. The original is only read, so this is always allowed. */
export async function forkSession(
  installation: Installation,
  source: ForkSource,
  directory: string,
  job: Job = {},
): Promise<Fork> {
  const stateDir = path.resolve(directory);
  const refuse = (why: string): Refusal =>
    new Refusal('bad-sandbox', t`${stateDir} ${why}.`, t`Name a new or empty directory outside the state directory.`);
  if (isInside(installation.paths.stateDir, stateDir)) throw refuse(t`lies inside the state directory`);
  const found = unlessMissing(() => fs.statSync(stateDir));
  if (found && (!found.isDirectory() || fs.readdirSync(stateDir).length > 0)) throw refuse(t`is in use`);
  try {
    return await fill(installation, source, stateDir, job);
  } catch (error) {
    const made = found ? fs.readdirSync(stateDir).map((name) => path.join(stateDir, name)) : [stateDir];
    for (const one of made) fs.rmSync(one, { recursive: true, force: true });
    throw error;
  }
}
