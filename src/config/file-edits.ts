import { isDeepStrictEqual } from 'node:util';
import type { SettingChange } from '../model/cure.ts';
import { Refusal } from '../model/errors.ts';
import { t } from '../model/language.ts';
import { OVERLAY_SOURCE } from './overlay.ts';
import { withValueAt } from './text-edit.ts';
import { type ConfigNode, toValue } from './tree.ts';

export interface FileEdit {
  file: string;
  /** Absent if the file is not there yet. */
  before?: string;
  after: string;
}

const EMPTY = '{}\n';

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

/** The new text of each file that the changes touch, through `$include`. */
export function fileEdits(root: ConfigNode, changes: readonly SettingChange[]): FileEdit[] {
  const files = new Map<string, FileEdit>();
  for (const { source, path, value } of changes.flatMap((change) => editsAt(root, change.path, change.value))) {
    const { file, text: before } = source;
    if (file === OVERLAY_SOURCE || (path.length === 0 && value === null)) {
      const cause = file === OVERLAY_SOURCE ? t`comes from --set, which is never saved` : t`is the whole of ${file}`;
      throw new Refusal('not-editable', t`That setting ${cause}.`, t`Change it by hand, or run again without --set.`);
    }
    files.set(file, { file, before, after: withValueAt(files.get(file)?.after ?? before ?? EMPTY, path, value) });
  }
  return [...files.values()].filter(({ before = EMPTY, after }) => before !== after);
}
