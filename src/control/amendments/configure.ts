import fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readDocument } from '../../config/document.ts';
import { type FileEdit, fileEdits } from '../../config/file-edits.ts';
import { applyOverlays } from '../../config/overlay.ts';
import { configSnippet } from '../../config/spellings.ts';
import { nestedIn } from '../../config/text-edit.ts';
import { type ConfigNode, merge, toNode, toValue } from '../../config/tree.ts';
import type { GatewayClient } from '../../gateway/client.ts';
import type { SettingChange } from '../../model/cure.ts';
import { BadInput, Refusal } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { unlessMissing } from '../../model/paths.ts';
import type { Installation } from '../../storage/installation.ts';
import { archiveStamp } from '../../storage/jsonl/names.ts';
import { freeName, inherit, makeDirectory, PRIVATE_FILE, writeAtomically } from '../../storage/write/files.ts';
import { assertStillLocked } from '../../storage/write/held-locks.ts';
import { withLock } from '../../storage/write/lock.ts';
import { assertKnownFormat } from '../../storage/write/marker.ts';
import { changedMeanwhile, nothingToDo, type Prepared } from '../backend.ts';
import { callOnce } from '../gateway/steps.ts';

const snippetOf = ({ path, value }: SettingChange): string =>
  value === null ? `// remove ${path.join('.')}` : configSnippet(path, value);

const byHandOnly = (changes: readonly SettingChange[]): Refusal =>
  new Refusal(
    'needs-gateway',
    t`OpenClaw's config is changed only through its gateway, and none is running.`,
    t`Start the gateway and ask again, or put this in the config yourself:\n${changes.map(snippetOf).join('\n')}`,
  );

/** Throws if the release would reject the config with these changes. */
function assertValidChanges({ config }: Installation, changes: readonly SettingChange[]): void {
  const known = new Set(config.problems.map(({ message }) => message));
  const fault = config
    .with(changes)
    .problems.find(({ severity, message }) => severity === 'error' && !known.has(message));
  if (fault) throw new BadInput(fault.code, t`The config is not changed. ${fault.message}`, fault.fix);
}

const nodeOn = (root: ConfigNode, path: readonly string[]): ConfigNode | undefined =>
  path.reduce<ConfigNode | undefined>((node, key) => node?.children.get(key), root);

function valueOn(root: ConfigNode, path: readonly string[]): unknown {
  const node = nodeOn(root, path);
  return node ? toValue(node) : null;
}

/** A change inside a list is a change of the list: a merge patch cannot reach into one. */
function wholePath(root: ConfigNode, path: string[]): string[] {
  const list = path.findIndex((_, depth) => nodeOn(root, path.slice(0, depth + 1))?.kind === 'array');
  return list < 0 ? path : path.slice(0, list + 1);
}

interface ChangedSetting extends SettingChange {
  setting: string;
  old: unknown;
}

/** The changes that make a difference, each with the value that it replaces. */
function changedSettings(before: ConfigNode, changes: readonly SettingChange[]): ChangedSetting[] {
  const after = applyOverlays(before, changes);
  const paths = new Map(changes.map(({ path }) => wholePath(before, path)).map((path) => [path.join('.'), path]));
  return [...paths]
    .map(([setting, path]) => ({ setting, path, old: valueOn(before, path), value: valueOn(after, path) }))
    .filter(({ old, value }) => !isDeepStrictEqual(old, value));
}

/** By setting, not by line: a line of the file may hold much else, such as the `env` block. */
const settingsDiff = (changed: readonly ChangedSetting[]): string[] =>
  changed.flatMap(({ setting, old, value }) => [
    ...(old === null ? [] : [`-${setting}: ${JSON.stringify(old)}`]),
    ...(value === null ? [] : [`+${setting}: ${JSON.stringify(value)}`]),
  ]);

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
  if (broken) throw new Refusal('invalid-config', t`${broken.file} is not changed. ${broken.message}`, broken.fix);
  const edits = fileEdits(root, changes);
  if (edits.length === 0) return nothingToDo(t`The config says so already.`);
  const misread = edits.find(({ before }) => before?.includes('\uFFFD'));
  if (misread)
    throw new Refusal(
      'not-editable',
      t`${misread.file} is not UTF-8, so an edit would spoil it.`,
      t`Save it as UTF-8.`,
    );
  return {
    effects: [t`The config is edited in place, with its comments and layout. A backup stays beside it.`],
    diff: [...edits.map(({ file }) => `@ ${file}`), ...settingsDiff(changedSettings(root, changes))],
    basis: JSON.stringify(edits),
    async perform() {
      const backups: string[] = [];
      for (const edit of edits) backups.push((await save(edit, Date.now())) ?? '');
      const kept = backups.filter(Boolean).join(', ');
      return { status: 'done', note: t`The config is changed, and in force.${kept && t` Backup: ${kept}`}` };
    },
  };
}

const SOURCE = { file: t`the gateway` };

/** Changes OpenClaw's config through `config.patch`, which fails if the config is no longer the one that was shown. */
export async function prepareConfigPatch(
  client: GatewayClient,
  installation: Installation,
  changes: readonly SettingChange[],
): Promise<Prepared> {
  assertValidChanges(installation, changes);
  const { resolved = {}, hash: baseHash } = await client.call('config.get');
  if (!baseHash) throw new Refusal('no-config-hash', t`The gateway gave no hash of its config.`, t`Change it by hand.`);
  const changed = changedSettings(toNode(resolved, SOURCE), changes);
  if (changed.length === 0) return nothingToDo(t`The gateway's config says so already.`);
  const patch = changed.map(({ path, value }) => toNode(nestedIn(path, value), SOURCE)).reduce(merge);
  const replacePaths = changed.filter(({ old }) => Array.isArray(old)).map(({ setting }) => setting);
  const isNotPickedUp =
    installation.profile.pruning.needsRestart && changed.some(({ path }) => path.includes('contextPruning'));
  return {
    effects: [
      t`The gateway saves its config anew, which drops comments, and keeps a backup of its own.`,
      isNotPickedUp
        ? t`This release goes on with its old pruning policy until you restart the gateway.`
        : t`If the change needs a restart, the gateway restarts itself.`,
    ],
    diff: settingsDiff(changed),
    basis: baseHash,
    async perform() {
      const params = {
        raw: JSON.stringify(toValue(patch)),
        baseHash,
        ...(replacePaths.length > 0 && { replacePaths }),
      };
      const { restart, sentinel } = await callOnce(client, 'config.patch', params);
      const needsRestart = isNotPickedUp || sentinel?.payload?.stats?.requiresRestart;
      const byHand = needsRestart ? t` Restart the gateway for it to take effect.` : t` No restart is needed.`;
      const when = restart ? t` The gateway is restarting to apply it.` : byHand;
      return { status: 'done', note: t`The config is changed.${when}` };
    },
  };
}
