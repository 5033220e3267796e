import fs from 'node:fs';
import path from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { expandHome } from '../config/discovery.ts';
import { Refusal } from '../model/errors.ts';
import { isInside } from '../model/paths.ts';
import { defaultAgent, rosterOf } from '../rules/agents.ts';
import { DEFAULT_AGENT, normaliseId } from '../rules/keys.ts';
import type { Installation } from './installation.ts';

/** Each agent has its own, as in OpenClaw. */
export function workspaceOf({ paths, config, profile }: Installation, agentId: string): string {
  const { settings } = config;
  const isDefault = agentId === (defaultAgent(settings, profile) ?? DEFAULT_AGENT);
  const usual = isDefault
    ? (settings.agents?.defaults?.workspace ?? 'workspace')
    : `workspace-${normaliseId(agentId, DEFAULT_AGENT)}`;
  const chosen = rosterOf(settings).find(({ id }) => id === agentId)?.workspace ?? usual;
  return path.resolve(paths.stateDir, expandHome(chosen, paths.home));
}

export const NOTES_DIRECTORY = 'memory';

/** The notes may be a link to another disk. No other link may lead out. */
export const isInWorkspace = (workspace: string, file: string): boolean =>
  isInside(workspace, file) || isInside(path.join(workspace, NOTES_DIRECTORY), file);

/** Up to `length` bytes of a file in the workspace, and its whole size. A negative `start` counts from the end. */
export function readInside(
  workspace: string,
  name: string,
  start: number,
  length: number,
): { bytes: Buffer; size: number } {
  const file = path.resolve(workspace, name);
  if (!isInWorkspace(workspace, file)) {
    throw new Refusal('outside-workspace', `${name} is outside the workspace.`, 'Give a path inside it.');
  }
  const stats = fs.statSync(file);
  if (!stats.isFile()) {
    const hint = stats.isDirectory() ? `It holds: ${fs.readdirSync(file).slice(0, 200).join(', ')}` : 'Name a file.';
    throw new Refusal('not-a-file', `${name} is not a file.`, hint);
  }
  const fd = fs.openSync(file, 'r');
  try {
    const bytes = Buffer.alloc(Math.min(length, stats.size));
    const from = start < 0 ? Math.max(0, stats.size + start) : start;
    return { bytes: bytes.subarray(0, fs.readSync(fd, bytes, 0, bytes.length, from)), size: stats.size };
  } finally {
    fs.closeSync(fd);
  }
}

/** Up to `length` bytes of a text file, in whole characters. If there is more, it ends by saying where to go on. */
export function readText(workspace: string, name: string, start: number, length: number): string {
  return pageText(readInside(workspace, name, start, length), start);
}

export function pageText({ bytes, size }: { bytes: Buffer; size: number }, start: number): string {
  const text = new StringDecoder().write(bytes);
  if (start + bytes.length >= size) return text;
  const next = start + Math.min(bytes.length, Buffer.byteLength(text));
  return `${text}\n[The file has ${size} bytes. To go on, read it with offset ${next}.]`;
}
