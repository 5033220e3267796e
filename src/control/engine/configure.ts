import fs from 'node:fs';
import path from 'node:path';
import { readDocument } from '../../config/document.ts';
import { type FileEdit, fileEdits } from '../../config/file-edits.ts';
import type { SettingChange } from '../../model/cure.ts';
import { Refusal } from '../../model/errors.ts';
import { unlessMissing } from '../../storage/files.ts';
import type { Installation } from '../../storage/installation.ts';
import { archiveStamp } from '../../storage/jsonl/names.ts';
import { freeName, inherit, makeDirectory, PRIVATE_FILE, writeAtomically } from '../../storage/write/files.ts';
import { assertStillLocked } from '../../storage/write/held-locks.ts';
import { withLock } from '../../storage/write/lock.ts';
import { assertKnownFormat } from '../../storage/write/marker.ts';
import { changedMeanwhile, nothingToDo, type Prepared } from '../backend.ts';
import { assertValidChanges, byHandOnly, changedSettings, settingsDiff } from '../config-change.ts';

const BOM = '\uFEFF';

/** A rename would part a file from its other names, and from an owner that this process cannot give a new one. */
function overwrite(file: string, text: string): void {
  assertStillLocked(file);
  fs.writeFileSync(file, text, { flush: true });
}

/** Returns the name of the backup. The config keeps its owner, group, mode and links. */
async function save({ file, before, after }: FileEdit, now: number): Promise<string | undefined> {
  const real = unlessMissing(() => fs.realpathSync(file)) ?? file;
  makeDirectory(path.dirname(real));
  return withLock(real, () => {
    const stored = unlessMissing(() => fs.readFileSync(real, 'utf8'));
    const mark = stored?.startsWith(BOM) ? BOM : '';
    if (stored?.slice(mark.length) !== before) throw changedMeanwhile(file);
    if (stored === undefined) return void writeAtomically(real, after);
    const backup = freeName((offset) => `${real}.bak.${archiveStamp(now + offset)}`);
    fs.writeFileSync(backup, stored, { flag: 'wx', mode: PRIVATE_FILE, flush: true });
    const mayReplace = inherit(backup, real) && fs.statSync(real).nlink === 1;
    (mayReplace ? writeAtomically : overwrite)(real, mark + after);
    return backup;
  });
}

/** Edits a native config in place. */
export function prepareConfigEdit(installation: Installation, changes: readonly SettingChange[]): Prepared {
  const { paths, options, detection } = installation;
  if (detection.owner !== 'native') throw byHandOnly(changes);
  assertKnownFormat(paths.stateDir);
  assertValidChanges(installation, changes);
  const { root, problems } = readDocument(paths, options.env);
  const broken = problems.find(({ code }) => code === 'invalid-config');
  if (broken) throw new Refusal('invalid-config', `${broken.file} is not changed. ${broken.message}`, broken.fix);
  const edits = fileEdits(root, changes);
  if (edits.length === 0) return nothingToDo('The config says so already.');
  const misread = edits.find(({ before }) => before?.includes('\uFFFD'));
  if (misread)
    throw new Refusal('not-editable', `${misread.file} is not UTF-8, so an edit would spoil it.`, 'Save it as UTF-8.');
  return {
    effects: ['The config is edited in place, with its comments and layout. A backup stays beside it.'],
    diff: [...edits.map(({ file }) => `@ ${file}`), ...settingsDiff(changedSettings(root, changes))],
    basis: JSON.stringify(edits),
    async perform() {
      const backups: string[] = [];
      for (const edit of edits) backups.push((await save(edit, Date.now())) ?? '');
      const kept = backups.filter(Boolean).join(', ');
      return { status: 'done', note: `The config is changed, and in force.${kept && ` Backup: ${kept}`}` };
    },
  };
}
