import fs from 'node:fs';
import path from 'node:path';
import { LONGEST_RUN_MS } from '../../inspect/trace/endings.ts';
import { HOW_TO_CONVERT, NOT_UTF8 } from '../../model/encoding.ts';
import { NO_ENTRY } from '../../model/entry.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { NEWER, newerEntries, newerForm, unknownTypeNote } from '../../model/newer.ts';
import { isUnchecked } from '../../model/release.ts';
import type { Row, Session } from '../../model/session.ts';
import type { StoreFiles } from '../../model/source.ts';
import type { Installation } from '../../storage/installation.ts';
import { sourceOf } from '../../storage/installation.ts';
import type { Digest } from '../scan/digest.ts';
import { andMore, type SessionCheck, spotOf, type TranscriptCheck, whileStopped } from './check.ts';

export const corruptLine: TranscriptCheck = ({ installation, digest: { damaged } }) => {
  if (!damaged) return undefined;
  const { line, damage, isUnfinished } = damaged.first;
  return {
    code: 'corrupt-line',
    severity: isUnfinished ? 'warning' : 'error',
    message: isUnfinished
      ? t`The last line (${line}) ${damage}: a write was cut short, or is under way.`
      : t`Line ${line} ${damage}, so the model never sees it.${andMore(damaged)}`,
    fix:
      damage === NOT_UTF8
        ? HOW_TO_CONVERT
        : t`${whileStopped(installation)}, restore the line from a backup or remove it.`,
    ...spotOf(damaged.first),
  };
};

export const unreadLine: TranscriptCheck = ({ digest: { unread } }) =>
  unread && {
    code: 'unread-line',
    severity: 'warning',
    message: t`Line ${unread.first.line} ${unread.first.damage}, so it was passed over.${andMore(unread)}`,
    fix: t`Look at that line. If another program writes to this transcript, stop it.`,
    ...spotOf(unread.first),
  };

export const notUtf8: TranscriptCheck = ({ digest: { garbled } }) =>
  garbled && {
    code: 'not-utf8',
    severity: 'warning',
    message: t`Line ${garbled.first.line} ${NOT_UTF8}, so its words are garbled, for the model too.${andMore(garbled)}`,
    fix: HOW_TO_CONVERT,
    ...spotOf(garbled.first),
  };

export const brokenParentChain: TranscriptCheck = ({ installation, digest: { orphaned, damaged } }) => {
  if (!orphaned) return undefined;
  const { parentId, isFirst } = orphaned.first;
  const place = { code: 'broken-parent-chain', ...spotOf(orphaned.first) };
  if (isFirst && orphaned.count === 1 && !damaged) {
    return {
      ...place,
      severity: 'info',
      message: t`The first entry's parent ${parentId} is gone, as after the transcript was cut to a number of lines.`,
      fix: t`Nothing, if that was meant. The earlier entries are in the .bak file beside it.`,
    };
  }
  return {
    ...place,
    severity: 'error',
    message: t`An entry's parent ${parentId} cannot be read, so the model gets nothing from before it.${andMore(orphaned)}`,
    fix: t`${whileStopped(installation)}, set its parentId to the id of the last good entry above it. Or reset the session.`,
  };
};

export const unpairedToolCall: TranscriptCheck = ({ digest: { unpaired } }) => {
  if (!unpaired) return undefined;
  const { tool, lacks, isSurvived } = unpaired.first;
  const fault =
    lacks === 'result'
      ? t`The conversation moved on past a call to ${tool} that has no result.`
      : t`A result of ${tool} answers no call.`;
  if (isSurvived) {
    const message = t`${fault} The model has answered since, so it does no harm.${andMore(unpaired)}`;
    return {
      code: 'unpaired-tool-call',
      severity: 'info',
      message,
      fix: t`Nothing needs doing.`,
      ...spotOf(unpaired.first),
    };
  }
  return {
    code: 'unpaired-tool-call',
    severity: 'warning',
    message: t`${fault} A provider may reject every later request for it.${andMore(unpaired)}`,
    fix: t`If replies fail with a tool_use or tool_result error, compact or reset the session.`,
    ...spotOf(unpaired.first),
  };
};

/** Nothing is stored before a session's first reply, nor after a reset in some releases, which zero the counts. */
function hasHadTurn(row: Row, now: number): boolean {
  const { totalTokens, inputTokens, outputTokens, compactionCount, status, systemSent, updatedAt = 0 } = row;
  if ([totalTokens, inputTokens, outputTokens, compactionCount].some((count) => Number(count) > 0)) return true;
  // Some providers report no usage.
  const wasAnswered = systemSent === true && row.model !== undefined && status === undefined;
  return totalTokens === undefined && (status === 'done' || (wasAnswered && now - updatedAt > LONGEST_RUN_MS));
}

const isStoredAt = (file = ''): boolean => fs.existsSync(file) && fs.statSync(file).size > 0;

const lacksTranscript = ({ can }: Installation, row: Row, digest: Digest, now: number): boolean =>
  can.readFiles && !digest.bytes && hasHadTurn(row, now) && !isStoredAt(row.sessionFile);

/** On a release that was never checked, what is not found or not understood may just be stored in another way. */
export function requireKnownForm(installation: Installation, { key, row }: Session, digest: Digest, now: number): void {
  if (!isUnchecked(installation.detection.release)) return;
  if (lacksTranscript(installation, row, digest, now))
    throw newerForm(t`The transcript of ${key} is gone, or is`, t`it was not examined`);
  if (digest.unread?.first.damage === NO_ENTRY) throw newerEntries(key);
}

export const unknownEntryType: TranscriptCheck = ({ digest: { unknownType } }) =>
  unknownType && {
    code: NEWER,
    severity: 'info',
    message: unknownTypeNote(unknownType.first.type),
    fix: t`Update clawscope.`,
    ...spotOf(unknownType.first),
  };

export const missingTranscript: SessionCheck = ({ installation, session: { row }, digest, now }) => {
  if (!lacksTranscript(installation, row, digest, now)) return undefined;
  return {
    code: 'missing-transcript',
    severity: 'error',
    message: t`It has had a turn, but the transcript of ${row.sessionId} is ${digest.bytes === 0 ? t`empty` : t`gone`}. The next message starts without history.`,
    fix: t`Restore it from a backup, or look for it among the orphans and archives. Otherwise reset the session.`,
  };
};

const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;

/** Beside an id of the usual shape, a name that holds none was chosen by someone. */
function namesAnother(name: string, sessionId: string, files: StoreFiles): boolean {
  if (UUID.test(sessionId)) return UUID.test(name) && !fold(name).includes(fold(sessionId));
  return fold(files.transcriptNamed(name)?.sessionId) !== fold(sessionId);
}

export const sessionFileMismatch: SessionCheck = ({ installation, session, file }) => {
  const { sessionId, sessionFile } = session.row;
  if (!sessionId || !sessionFile?.endsWith('.jsonl')) return undefined;
  const name = path.win32.basename(sessionFile);
  const { files } = sourceOf(installation, session);
  // A row that was moved into a database may keep a path that nothing reads.
  if (!files || !namesAnother(name, sessionId, files)) return undefined;
  if (path.basename(file) !== name) {
    return {
      code: 'session-file-mismatch',
      severity: 'info',
      message: t`Its row still names ${name}, a file that no longer exists. Its transcript is ${path.basename(file)}.`,
      fix: t`Nothing is lost, and nothing needs doing.`,
      file: session.store,
    };
  }
  return {
    code: 'session-file-mismatch',
    severity: 'warning',
    message: t`Its id is ${sessionId}, but it still writes to ${name}: a reset stopped halfway, and the old history goes on.`,
    fix: t`Reset it again. Or, ${whileStopped(installation).toLowerCase()}, remove sessionFile from its row.`,
    file: session.store,
  };
};
