import {
  type ArrayNode,
  type ElementNode,
  type MemberNode,
  type ObjectNode,
  parse,
  type ValueNode,
} from '@humanwhocodes/momoa';
import JSON5 from 'json5';

// Changes one value in JSON5 text. Every other character stays: comments, quotes, line ends and layout.

type Container = ObjectNode | ArrayNode;
type Child = MemberNode | ElementNode;

/** White space and comments, and then a comma. */
const COMMA = /^(?:\s|\/\/[^\n]*\n|\/\*(?:(?!\*\/).)*\*\/)*,/s;

const startOf = ({ loc }: Child | ValueNode): number => loc.start.offset;
const endOf = ({ loc }: Child | ValueNode): number => loc.end.offset;
const childrenOf = (node: Container): Child[] => (node.type === 'Object' ? node.members : node.elements);
const isContainer = (node: ValueNode): node is Container => node.type === 'Object' || node.type === 'Array';
const spliced = (text: string, start: number, end: number, added = ''): string =>
  text.slice(0, start) + added + text.slice(end);
const lineStart = (text: string, at: number): number => text.lastIndexOf('\n', at - 1) + 1;

function childNamed(node: Container, key: string): Child | undefined {
  if (node.type === 'Array') return node.elements[Number(key)];
  return node.members.findLast(({ name }) => (name.type === 'String' ? name.value : name.name) === key);
}

/** The offset just behind the comma that follows a child. */
function commaAfter(text: string, child: Child): number | undefined {
  const found = COMMA.exec(text.slice(endOf(child)));
  return found ? endOf(child) + found[0].length : undefined;
}

function isPlainJson(text: string): boolean {
  try {
    return Object.keys(JSON.parse(text)).length > 0;
  } catch {
    return false;
  }
}

/** On one line, and as JSON in a file that is JSON. */
function spelled(value: unknown, text: string): string {
  const lines = isPlainJson(text)
    ? JSON.stringify(value, undefined, 1)
    : JSON5.stringify(value, { space: 1, quote: '"' });
  return lines
    .replace(/\[\n */g, '[')
    .replace(/,?\n *\]/g, ']')
    .replace(/,?\n *\}/g, ' }')
    .replace(/\n */g, ' ');
}

export const nestedIn = (path: readonly string[], value: unknown): unknown =>
  path.reduceRight((inner, key) => ({ [key]: inner }), value);

function withChild(text: string, parent: Container, added: string): string {
  const last = childrenOf(parent).at(-1);
  if (!last) {
    const isBare = endOf(parent) - startOf(parent) === 2;
    return spliced(text, startOf(parent) + 1, startOf(parent) + 1, ` ${added}${isBare ? ' ' : ''}`);
  }
  const comma = commaAfter(text, last);
  const behind = comma ?? endOf(last);
  const indent = text.slice(lineStart(text, startOf(last)), startOf(last));
  const [restOfLine, lineEnd] = /^[ \t]*(?:\/\/[^\r\n]*)?(?=(\r?\n))/.exec(text.slice(behind)) ?? [];
  if (indent.trim() !== '' || restOfLine === undefined) return spliced(text, endOf(last), endOf(last), `, ${added}`);
  const at = behind + restOfLine.length;
  const grown = spliced(text, at, at, `${lineEnd}${indent}${added}${comma ? ',' : ''}`);
  return comma ? grown : spliced(grown, behind, behind, ',');
}

function withoutChild(text: string, parent: Container, child: Child): string {
  const comma = commaAfter(text, child);
  const bare = comma ? spliced(text, comma - 1, comma) : text;
  const [start, end] = [startOf(child), endOf(child)];
  const [before, after] = [bare.slice(lineStart(bare, start), start), /^[ \t]*(\r?\n)?/.exec(bare.slice(end))];
  const spaceAfter = after?.[0].length ?? 0;
  if (before.trim() === '' && after?.[1]) text = spliced(bare, start - before.length, end + spaceAfter);
  else if (comma && !after?.[1]) text = spliced(bare, start, end + spaceAfter);
  else text = spliced(bare, start - (before.length - before.trimEnd().length), end);
  // JSON allows no comma behind the last child.
  const previous = comma ? undefined : childrenOf(parent).at(-2);
  const spare = previous && commaAfter(text, previous);
  return spare ? spliced(text, spare - 1, spare) : text;
}

/** The text with `value` at `path`, or with nothing there if `value` is null. */
export function withValueAt(text: string, path: readonly string[], value: unknown): string {
  let node = parse(text, { mode: 'json5' }).body;
  let depth = 0;
  for (const key of path) {
    if (!isContainer(node)) break;
    const child = childNamed(node, key);
    if (!child) {
      if (value === null) return text;
      const added = nestedIn(path.slice(depth + (node.type === 'Array' ? 1 : 0)), value);
      return withChild(text, node, node.type === 'Array' ? spelled(added, text) : spelled(added, text).slice(2, -2));
    }
    depth++;
    if (value === null && depth === path.length) {
      const shorter = withoutChild(text, node, child);
      // An earlier member of the same name would now count.
      return node.type === 'Object' ? withValueAt(shorter, path, null) : shorter;
    }
    node = child.value;
  }
  if (value === null) return text;
  return spliced(text, startOf(node), endOf(node), spelled(nestedIn(path.slice(depth), value), text));
}
