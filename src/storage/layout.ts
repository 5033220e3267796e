import fs from 'node:fs';
import path from 'node:path';
import { expandHome, type Paths } from '../config/discovery.ts';
import type { Settings } from '../config/schema.ts';
import { rosterOf } from '../rules/agents.ts';
import { DEFAULT_AGENT, normaliseId } from '../rules/keys.ts';
import { namesIn } from './files.ts';
import { databaseFor } from './sqlite/places.ts';

export const NATIVE_MARKER = 'clawscope.json';
const AGENT_PLACEHOLDER = '{agentId}';

/** OpenClaw starts a relative path at its working directory, which is taken to be this one if the store is there. */
function resolveStore(stateDir: string, store: string): string {
  const holdsStore = (directory: string): boolean => {
    const file = path.resolve(directory, store).replaceAll(AGENT_PLACEHOLDER, DEFAULT_AGENT);
    return fs.existsSync(file) || fs.existsSync(databaseFor(file, DEFAULT_AGENT));
  };
  const isInState = path.isAbsolute(store) || holdsStore(stateDir) || fs.existsSync(path.join(stateDir, NATIVE_MARKER));
  return path.resolve(!isInState && holdsStore('.') ? '.' : stateDir, store);
}

function storeTemplate({ stateDir, home }: Paths, { session }: Settings): string {
  const configured = session?.store?.trim();
  return configured
    ? resolveStore(stateDir, expandHome(configured, home))
    : path.join(stateDir, 'agents', AGENT_PLACEHOLDER, 'sessions', 'sessions.json');
}

/** Where an agent's sessions.json is, or would be. No agent id can lead it elsewhere. */
export function storePath(paths: Paths, settings: Settings, agentId: string): string {
  return storeTemplate(paths, settings).replaceAll(AGENT_PLACEHOLDER, normaliseId(agentId, DEFAULT_AGENT));
}

/** Agents that are configured or have left files, the default one first, with the store of each. */
export function agentStores(paths: Paths, settings: Settings): { agentId: string; store: string }[] {
  const template = storeTemplate(paths, settings);
  const [before = '', after] = template.split(AGENT_PLACEHOLDER);
  const [directory, prefix] = [path.dirname(`${before}x`), path.basename(`${before}x`).slice(0, -1)];
  const suffix = after?.split(path.sep)[0] ?? '';
  const fromTemplate = (after === undefined ? [] : namesIn(directory))
    .filter((name) => name.startsWith(prefix) && name.endsWith(suffix))
    .map((name) => name.slice(prefix.length, name.length - suffix.length));
  const roster = rosterOf(settings).sort((a, b) => Number(b.default ?? false) - Number(a.default ?? false));
  const ids = [
    ...roster.map(({ id }) => id),
    DEFAULT_AGENT,
    ...namesIn(path.join(paths.stateDir, 'agents')),
    ...fromTemplate,
  ];
  return [...new Set(ids)]
    .filter((agentId) => /^\w[\w-]*$/.test(agentId))
    .map((agentId) => ({ agentId, store: template.replaceAll(AGENT_PLACEHOLDER, agentId) }));
}

export const isMarkedNative = (stateDir: string): boolean => fs.existsSync(path.join(stateDir, NATIVE_MARKER));
