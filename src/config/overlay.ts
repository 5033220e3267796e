import JSON5 from 'json5';
import { BadInput } from '../model/errors.ts';
import { t } from '../model/language.ts';
import { type ConfigNode, replaceAt, toNode } from './tree.ts';

/** A what-if change to the config. It is never saved. A value of `null` unsets. */
export interface Overlay {
  path: string[];
  value: unknown;
}

export const OVERLAY_SOURCE = '--set';

function parseValue(text: string): unknown {
  try {
    return JSON5.parse(text);
  } catch (error) {
    // The shell has usually eaten the quotes around a plain word.
    if (!/^\s*["'[{]/.test(text)) return text;
    const cause = (error as Error).message.replace(/^JSON5: /, '');
    throw new BadInput('bad-set', t`The value ${text} does not parse: ${cause}.`, t`Write it as JSON5.`);
  }
}

/** `session.dmScope=per-peer`, `bindings[0].agentId="ops"` */
export function parseOverlay(assignment: string): Overlay {
  const [, setting, value] = /^\s*([^=\s][^=]*?)\s*=(.*)$/s.exec(assignment) ?? [];
  if (setting === undefined || value === undefined) {
    throw new BadInput('bad-set', t`"${assignment}" is not PATH=VALUE.`, t`For example: session.dmScope=per-peer`);
  }
  return { path: setting.replace(/\[(\d+)\]/g, '.$1').split('.'), value: parseValue(value) };
}

export function applyOverlays(root: ConfigNode, overlays: readonly Overlay[]): ConfigNode {
  const source = { file: OVERLAY_SOURCE };
  return overlays.reduce(
    (node, { path, value }) => replaceAt(node, path, value === null ? undefined : toNode(value, source, path)),
    root,
  );
}
