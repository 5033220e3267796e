import { isDeepStrictEqual } from 'node:util';
import type { SettingChange } from '../model/cure.ts';
import { Refusal } from '../model/errors.ts';
import { OVERLAY_SOURCE } from './overlay.ts';
import { withValueAt } from './text-edit.ts';
import { type ConfigNode, toValue } from './tree.ts';

export interface FileEdit {
  file: string;
  /** Absent if the file is not there yet. */
  before?: string;
  after: string;
  /** The lines that each change replaces, in order. */
  hunks: Hunk[];
}

interface Hunk {
  line: number;
  removed: string[];
  added: string[];
}

type Edit = SettingChange & Pick<ConfigNode, 'source'>;

const removalOf = ({ source, path }: ConfigNode): Edit => ({ source, path, value: null });

/** The items to take out of a list to get `wanted`, if that is all it takes. The others keep their comments. */
function surplusItems(list: ConfigNode, wanted: unknown): ConfigNode[] | undefined {
  if (list.kind !== 'array' || !Array.isArray(wanted)) return undefined;
  let kept = 0;
  const surplus = [...list.children.values()].filter(
    (item) => !(isDeepStrictEqual(toValue(item), wanted[kept]) && ++kept),
  );
  return kept === wanted.length ? surplus.reverse() : undefined;
}

/** A setting is changed in the file that it comes from, and a new one goes where its parent is. */
function editsAt(node: ConfigNode, path: readonly string[], value: unknown): Edit[] {
  const [key, ...rest] = path;
  const child = key === undefined ? undefined : node.children.get(key);
  if (child) return editsAt(child, rest, value);
  if (key === undefined && isDeepStrictEqual(toValue(node), value)) return [];
  const surplus = key === undefined ? surplusItems(node, value) : undefined;
  return surplus?.map(removalOf) ?? [{ source: node.source, path: [...node.path, ...path], value }];
}

/** One edit changes one run of lines. A second edit of the same lines shows as one change. */
function withHunk(hunks: readonly Hunk[], before: string, after: string): Hunk[] {
  const [removed, added] = [before.split('\n'), after.split('\n')];
  let line = 1;
  for (; removed.length > 0 && removed[0] === added[0]; line++) for (const lines of [removed, added]) lines.shift();
  while (removed.length > 0 && removed.at(-1) === added.at(-1)) for (const lines of [removed, added]) lines.pop();
  const last = hunks.at(-1);
  if (last?.line === line && removed.length > 0 && isDeepStrictEqual(last.added, removed))
    return [...hunks.slice(0, -1), { ...last, added }];
  return before === after ? [...hunks] : [...hunks, { line, removed, added }];
}

/** The new text of each file that the changes touch, through `$include`. */
export function fileEdits(root: ConfigNode, changes: readonly SettingChange[]): FileEdit[] {
  const files = new Map<string, FileEdit>();
  for (const { source, path, value } of changes.flatMap((change) => editsAt(root, change.path, change.value))) {
    const { file, text: before } = source;
    if (file === OVERLAY_SOURCE || (path.length === 0 && value === null)) {
      const cause = file === OVERLAY_SOURCE ? 'comes from --set, which is never saved' : `is the whole of ${file}`;
      throw new Refusal('not-editable', `That setting ${cause}.`, 'Change it by hand, or run again without --set.');
    }
    const { after: text, hunks } = files.get(file) ?? { after: before ?? '{}\n', hunks: [] };
    const after = withValueAt(text, path, value);
    files.set(file, { file, before, after, hunks: withHunk(hunks, text, after) });
  }
  return [...files.values()].filter(({ hunks }) => hunks.length > 0);
}
