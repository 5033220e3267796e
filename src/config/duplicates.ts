import type { ValueNode } from '@humanwhocodes/momoa';
import { type ConfigFile, type ConfigNode, keyOfMember, syntaxOf } from './tree.ts';

/** A key that one object has twice. A parser keeps only the last. */
interface DuplicateKey {
  setting: string;
  file: string;
  line: number;
  keptLine: number;
}

function duplicatesIn(syntax: ValueNode | undefined, file: string, path: string[]): DuplicateKey[] {
  if (syntax?.type === 'Array')
    return syntax.elements.flatMap(({ value }, index) => duplicatesIn(value, file, [...path, `${index}`]));
  if (syntax?.type !== 'Object') return [];
  const kept = new Map(syntax.members.map((member) => [keyOfMember(member), member]));
  return syntax.members.flatMap((member) => {
    const key = keyOfMember(member);
    const last = kept.get(key) ?? member;
    if (last === member) return duplicatesIn(member.value, file, [...path, key]);
    return { setting: [...path, key].join('.'), file, line: member.loc.start.line, keptLine: last.loc.start.line };
  });
}

function filesUnder(node: ConfigNode, files = new Set<ConfigFile>()): Set<ConfigFile> {
  files.add(node.source);
  for (const child of node.children.values()) filesUnder(child, files);
  return files;
}

export const duplicateKeys = (root: ConfigNode): DuplicateKey[] =>
  [...filesUnder(root)].flatMap((source) => duplicatesIn(syntaxOf(source), source.file, []));
