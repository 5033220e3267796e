import { createHash } from 'node:crypto';
import { PARTED } from '../../model/cure.ts';
import { entryTime } from '../../model/entry.ts';
import type { ClaimedTurn, Item, Outcome } from '../../model/inbox.ts';
import { t } from '../../model/language.ts';
import type { Row } from '../../model/session.ts';
import { hasHadTurn, stateOf } from '../../rules/lifecycle.ts';
import { decideReset } from '../../rules/reset.ts';
import { isMarkedNative } from '../../storage/layout.ts';
import { firstEntry } from '../../storage/lines.ts';
import { rowFromTranscripts } from '../../storage/write/rebuild.ts';
import { routeFields } from '../turn/stored.ts';
import type { SessionFiles } from './session-files.ts';

const ENDED = 'ended';
const CRON_RUN = 'cron run';

/** The same for the same seed, so that a reset which a crash interrupted is finished and not done again. */
export function sessionIdFrom(seed: string): string {
  const hex = createHash('sha256').update(seed).digest('hex');
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
}

async function startAfresh(files: SessionFiles, old: Row, item: Item, reason?: string): Promise<Row> {
  const isNew = old.sessionId === undefined;
  const { origin } = item;
  const first = item.row ?? (origin.kind === 'operator' ? { chatType: 'direct' } : routeFields(origin));
  // Its parent's tools would otherwise still reach it.
  const fields = isNew ? first : reason === PARTED ? { spawnedBy: undefined } : {};
  const row = await files.restart(old, sessionIdFrom(item.id), isNew ? undefined : reason, fields);
  if (row === old) return row;
  const details = { sessionId: row.sessionId, ...(!isNew && { previous: old.sessionId, reason }) };
  files.log(isNew ? 'session.created' : 'session.reset', item, details);
  return row;
}

/** Why a turn may not go on in the transcript that is there. */
export async function resetReason(
  files: SessionFiles,
  row: Row,
  { items, wasQueued }: ClaimedTurn,
): Promise<string | undefined> {
  const origin = (items.at(-1) ?? items[0]).origin;
  if (row.terminatedAt !== undefined) return ENDED;
  if (origin.kind === 'cron' && hasHadTurn(row)) return CRON_RUN;
  // What queued up behind a turn belongs with that turn, however long it took.
  if (wasQueued) return undefined;
  const address = origin.kind === 'chat' ? origin.address : undefined;
  const header = row.sessionStartedAt === undefined ? await firstEntry(files.transcript(row)) : undefined;
  const subject = { key: files.key, row, channel: address?.channel, headerTime: header && entryTime(header) };
  const { config, profile } = files.installation;
  const { stale, cause } = decideReset(subject, config.settings, profile, files.now());
  return stale ? cause : undefined;
}

/** The row that a turn runs in: created, reset or woken as need be. `beforeExpiry` comes before a daily or idle reset. */
export async function enterSession(
  files: SessionFiles,
  turn: ClaimedTurn,
  beforeExpiry: (row: Row) => Promise<void>,
): Promise<Row> {
  const [row, [item]] = [await files.row(), turn.items];
  if (row.sessionId === undefined) return startAfresh(files, row, item);
  if (stateOf(row, files.installation.config.settings, files.now()) === 'dormant') files.log('session.woke', item);
  const reason = await resetReason(files, row, turn);
  if (reason && ![ENDED, CRON_RUN].includes(reason)) await beforeExpiry(row);
  return reason ? startAfresh(files, row, item, reason) : row;
}

export async function createSession(files: SessionFiles, item: Item): Promise<Outcome> {
  const row = await files.row();
  const { sessionId } = row.sessionId === undefined ? await startAfresh(files, row, item) : row;
  return { status: 'done', sessionId, note: t`Session created.` };
}

export async function resetSession(files: SessionFiles, item: Item): Promise<Outcome> {
  const { sessionId } = await startAfresh(files, await files.row(), item, item.text);
  return { status: 'done', sessionId, note: t`New session started.` };
}

/** The engine keeps nothing of a session in memory between turns, so storing the final state is all there is to do. */
export async function endSession(files: SessionFiles, item: Item): Promise<Outcome> {
  const { sessionId, terminatedAt } = await files.row();
  if (terminatedAt !== undefined) return { status: 'unchanged', sessionId, note: t`It had already ended.` };
  await files.choose({ terminatedAt: files.now() });
  files.log('session.terminated', item, { sessionId });
  return { status: 'done', sessionId, note: t`Session ended. Its history is kept.` };
}

/** Points a row whose transcript is missing at the one whose header names its key. Returns what the operator should hear. */
export async function findLostTranscript(files: SessionFiles, item: Item): Promise<string | undefined> {
  const row = await files.row();
  const transcript = files.transcript(row);
  if (row.sessionId === undefined || transcript.size()) return undefined;
  const isOurs = files.isNative && isMarkedNative(files.installation.paths.stateDir);
  const found = isOurs ? await rowFromTranscripts(files.store, files.key) : undefined;
  // A killed process was in the middle of this item's own reset, which is about to be finished.
  if (found?.sessionId === sessionIdFrom(item.id)) return undefined;
  if (found) {
    const { sessionId, sessionFile, sessionStartedAt, compactionCount, totalTokens } = found;
    await files.update(({ updatedAt }) => ({
      sessionId,
      sessionFile,
      sessionStartedAt,
      compactionCount,
      totalTokens,
      updatedAt,
    }));
    files.log('transcript.found', item, { level: 'warn', sessionId, previous: row.sessionId });
    return t`The row named a transcript that is missing. The session goes on in ${files.transcript(found).file}, whose header names it.`;
  }
  if (!hasHadTurn(row) || item.kind !== 'message') return undefined;
  files.log('transcript.missing', item, { level: 'warn', file: transcript.file });
  return t`${transcript.file} was missing or empty, so the session started afresh and the model saw none of its history.`;
}
