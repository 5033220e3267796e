import { type MemberNode, parse, type ValueNode } from '@humanwhocodes/momoa';
import type { Place } from '../model/finding.ts';
import { isRecord } from '../model/lenient.ts';

export interface ConfigFile {
  file: string;
  /** Absent for values that come from the command line. */
  text?: string;
}

/** A config value that remembers where it was written, through includes and overlays. */
export interface ConfigNode {
  source: ConfigFile;
  /** Its path inside that file. */
  path: string[];
  kind: 'object' | 'array' | 'scalar';
  children: Map<string, ConfigNode>;
  scalar?: unknown;
}

export function toNode(value: unknown, source: ConfigFile, path: string[] = []): ConfigNode {
  if (!isRecord(value) && !Array.isArray(value)) {
    return { source, path, kind: 'scalar', children: new Map(), scalar: value };
  }
  const children = Object.entries(value).map(([key, child]) => [key, toNode(child, source, [...path, key])] as const);
  return { source, path, kind: Array.isArray(value) ? 'array' : 'object', children: new Map(children) };
}

export function toValue(node: ConfigNode): unknown {
  if (node.kind === 'scalar') return node.scalar;
  const entries = [...node.children].map(([key, child]) => [key, toValue(child)] as const);
  return node.kind === 'array' ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}

/** Objects merge deeply, arrays concatenate, and otherwise the later value wins. */
export function merge(earlier: ConfigNode, later: ConfigNode): ConfigNode {
  if (earlier.kind !== later.kind || later.kind === 'scalar') return later;
  if (later.kind === 'array') {
    const items = [...earlier.children.values(), ...later.children.values()];
    return { ...later, children: new Map(items.map((item, index) => [`${index}`, item])) };
  }
  const children = new Map(earlier.children);
  for (const [key, child] of later.children) {
    const before = children.get(key);
    children.set(key, before ? merge(before, child) : child);
  }
  return { ...later, children };
}

/** A copy with the node at `path` replaced, or removed when there is no replacement. */
export function replaceAt(node: ConfigNode, path: readonly string[], replacement?: ConfigNode): ConfigNode {
  const [key, ...rest] = path;
  if (key === undefined) return replacement ?? toNode({}, node.source);
  const children = new Map(node.children);
  const child = children.get(key) ?? (replacement && toNode({}, replacement.source));
  if (rest.length > 0 && child) children.set(key, replaceAt(child, rest, replacement));
  else if (replacement) children.set(key, replacement);
  else children.delete(key);
  return { ...node, kind: node.kind === 'scalar' ? 'object' : node.kind, children };
}

/** Follows a dotted setting. A key may itself hold dots, as a linked name or a model id does. */
export function nodeAt(node: ConfigNode, setting: string): ConfigNode | undefined {
  const exact = node.children.get(setting);
  if (exact) return exact;
  for (const [key, child] of node.children) {
    const found = setting.startsWith(`${key}.`) ? nodeAt(child, setting.slice(key.length + 1)) : undefined;
    if (found) return found;
  }
  return undefined;
}

const syntaxTrees = new WeakMap<ConfigFile, ValueNode>();

export const keyOfMember = ({ name }: MemberNode): string => (name.type === 'String' ? name.value : name.name);

function lineOf(syntax: ValueNode, [key, ...rest]: string[]): number | undefined {
  if (key === undefined) return undefined;
  const member =
    syntax.type === 'Object'
      ? syntax.members.findLast((one) => keyOfMember(one) === key)
      : syntax.type === 'Array'
        ? syntax.elements[Number(key)]
        : undefined;
  return member && (lineOf(member.value, rest) ?? member.loc.start.line);
}

/** json5 keeps no positions, so a file is parsed again, once, when a line is first asked for. */
export function syntaxOf(source: ConfigFile): ValueNode | undefined {
  if (source.text === undefined) return undefined;
  try {
    const syntax = syntaxTrees.get(source) ?? parse(source.text, { mode: 'json5' }).body;
    syntaxTrees.set(source, syntax);
    return syntax;
  } catch {
    return undefined;
  }
}

export function placeOf({ source, path }: ConfigNode): Place {
  const syntax = syntaxOf(source);
  return syntax ? { file: source.file, line: lineOf(syntax, path) ?? syntax.loc.start.line } : { file: source.file };
}
