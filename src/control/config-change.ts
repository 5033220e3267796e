import { isDeepStrictEqual } from 'node:util';
import { applyOverlays } from '../config/overlay.ts';
import { configSnippet } from '../config/spellings.ts';
import type { ConfigNode } from '../config/tree.ts';
import { toValue } from '../config/tree.ts';
import type { SettingChange } from '../model/cure.ts';
import { BadInput, Refusal } from '../model/errors.ts';
import type { Installation } from '../storage/installation.ts';

const snippetOf = ({ path, value }: SettingChange): string =>
  value === null ? `// remove ${path.join('.')}` : configSnippet(path, value);

export const byHandOnly = (changes: readonly SettingChange[]): Refusal =>
  new Refusal(
    'needs-gateway',
    "OpenClaw's config is changed only through its gateway, and none is running.",
    `Start the gateway and ask again, or put this in the config yourself:\n${changes.map(snippetOf).join('\n')}`,
  );

/** Throws if the release would reject the config with these changes. */
export function assertValidChanges({ config }: Installation, changes: readonly SettingChange[]): void {
  const known = new Set(config.problems.map(({ message }) => message));
  const fault = config
    .with(changes)
    .problems.find(({ severity, message }) => severity === 'error' && !known.has(message));
  if (fault) throw new BadInput(fault.code, `The config is not changed. ${fault.message}`, fault.fix);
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

export interface ChangedSetting extends SettingChange {
  setting: string;
  old: unknown;
}

/** The changes that make a difference, each with the value that it replaces. */
export function changedSettings(before: ConfigNode, changes: readonly SettingChange[]): ChangedSetting[] {
  const after = applyOverlays(before, changes);
  const paths = new Map(changes.map(({ path }) => wholePath(before, path)).map((path) => [path.join('.'), path]));
  return [...paths]
    .map(([setting, path]) => ({ setting, path, old: valueOn(before, path), value: valueOn(after, path) }))
    .filter(({ old, value }) => !isDeepStrictEqual(old, value));
}

/** By setting, not by line: a line of the file may hold much else, such as the `env` block. */
export const settingsDiff = (changed: readonly ChangedSetting[]): string[] =>
  changed.flatMap(({ setting, old, value }) => [
    ...(old === null ? [] : [`-${setting}: ${JSON.stringify(old)}`]),
    ...(value === null ? [] : [`+${setting}: ${JSON.stringify(value)}`]),
  ]);
