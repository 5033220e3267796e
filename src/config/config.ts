import type * as z from 'zod';
import type { Finding, Place } from '../model/finding.ts';
import { t } from '../model/language.ts';
import type { Environment } from './discovery.ts';
import type { ConfigDocument } from './document.ts';
import { type Complaint, checkKeys, type Judge, notASetting, suggestion } from './key-check.ts';
import { applyOverlays, type Overlay } from './overlay.ts';
import { PRUNING_KEYS, type Settings, settingsSchema } from './schema.ts';
import { type ConfigNode, nodeAt, placeOf, replaceAt, toValue } from './tree.ts';

export interface Config {
  /** Only what the release accepts: a rejected key or value counts as not set. */
  settings: Settings;
  /** The process's environment, filled in from `.env` files. */
  env: Environment;
  problems: Finding[];
  /** Where a dotted setting is written, accepted or not. */
  locate(setting: string): Place | undefined;
  /** A dotted setting's value as written, accepted or not. */
  written(setting: string): unknown;
  /** The same config with what-if changes on top. */
  with(overlays: readonly Overlay[]): Config;
}

/** Rejected array items stay numbered as written, while zod counts only those that are left. */
function writtenPath(root: ConfigNode, [step, ...rest]: readonly PropertyKey[]): [string[], ConfigNode] {
  if (step === undefined) return [[], root];
  const key = root.kind === 'array' ? [...root.children.keys()][Number(step)] : String(step);
  const child = key === undefined ? undefined : root.children.get(key);
  if (key === undefined || !child) return [[], root];
  const [path, node] = writtenPath(child, rest);
  return [[key, ...path], node];
}

function complaintsAbout(root: ConfigNode, issue: z.core.$ZodIssue): Complaint[] {
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => {
      const [path, node] = writtenPath(root, [...issue.path, key]);
      const guess = suggestion(key, [...PRUNING_KEYS, 'maxChars', 'headChars', 'tailChars', 'enabled', 'placeholder']);
      const text = notASetting(path.join('.'), guess);
      return { path, finding: { code: 'unknown-config-key', severity: 'error', ...text, ...placeOf(node) } };
    });
  }
  const [path, node] = writtenPath(root, issue.path);
  const message = t`${issue.path.join('.') || t`The config`}: ${issue.message}.`;
  const fix = t`Correct the value. Until then it counts as not set.`;
  return [{ path, finding: { code: 'invalid-config', severity: 'error', message, fix, ...placeOf(node) } }];
}

/** A binding or a send rule goes as a whole: without one of its conditions it would match more. */
function rejectedPart(path: string[]): string[] {
  const list = path.findIndex((key) => key === 'bindings' || key === 'rules');
  return list < 0 ? path : path.slice(0, list + 2);
}

const without = (root: ConfigNode, complaints: Complaint[]): ConfigNode =>
  complaints.reduce((node, { path, kept }) => (kept ? node : replaceAt(node, rejectedPart(path))), root);

/** Drops bad values until the rest is valid, so that one mistake costs one setting. */
function validate(root: ConfigNode, complaints: Complaint[]): Settings {
  // Generating code for the schema takes longer than the one parse that it would speed up.
  const result = settingsSchema.safeParse(toValue(root), { jitless: true });
  if (result.success) return result.data;
  const found = result.error.issues.flatMap((issue) => complaintsAbout(root, issue));
  const isNew = ({ path }: Complaint): boolean =>
    !complaints.some((earlier) => !earlier.kept && path.every((key, index) => earlier.path[index] === key));
  complaints.push(...found.filter(isNew));
  return validate(without(root, found), complaints);
}

export function interpret(document: ConfigDocument, judge: Judge): Config {
  const { root, env } = document;
  const complaints = checkKeys(root, judge);
  const settings = validate(without(root, complaints), complaints);
  return {
    settings,
    env,
    problems: [...document.problems, ...complaints.map(({ finding }) => finding)],
    locate(setting) {
      const node = nodeAt(root, setting);
      return node && placeOf(node);
    },
    written(setting) {
      const node = nodeAt(root, setting);
      return node && toValue(node);
    },
    with: (overlays) => interpret({ ...document, root: applyOverlays(root, overlays) }, judge),
  };
}
