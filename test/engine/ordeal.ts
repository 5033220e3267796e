import fs from 'node:fs';
import { openEngineBackend } from '../../src/control/engine/backend.ts';
import { openInstallation } from '../../src/storage/installation.ts';
import { obedient, tool } from './script.ts';

// A day in the life of a session, and the means to make any one of its writes go wrong.

export const CONFIG = {
  agents: { defaults: { compaction: { keepRecentTokens: 1 } } },
  messages: { queue: { mode: 'followup', debounceMs: 0 } },
};
export const STEPS = [
  `msg-1 ${tool('memory_write', { text: 'tool-effect' })}`,
  'msg-2',
  '/compact',
  '/new msg-3',
  '/reset',
];

const target = { key: 'agent:main:main', agentId: 'main' };

export async function openBackend(stateDir) {
  const installation = await openInstallation({ env: { HOME: stateDir }, stateDir });
  const host = { emit() {}, ask: async () => false, assertNoGateway() {} };
  const backend = await openEngineBackend(() => installation, host, {
    script: obedient,
    now: () => Date.UTC(2026, 2, 16, 12),
  });
  /** A text that is JSON is an amendment. */
  const send = async (text, onAccepted) =>
    text.startsWith('{')
      ? (await backend.prepare({ target, ...JSON.parse(text) })).perform()
      : backend.perform({ action: 'send', target, text, wait: true, onAccepted });
  return { send, close: () => backend.close('finish') };
}

export async function live(stateDir, steps, onAccepted) {
  const { send, close } = await openBackend(stateDir);
  try {
    for (const text of steps) await send(text, () => onAccepted?.(text));
  } finally {
    await close();
  }
}

/**
 * Calls `before(name, writeHalf)` ahead of every change to the file system, and returns the way to stop. Syncs are
 * skipped: they guard against power cuts, not against a killed process, and would take most of the time.
 */
export function interceptWrites(before) {
  const originals = [];
  let depth = 0;
  const intercept = (owner, name) => {
    const original = owner[name];
    originals.push(() => Object.assign(owner, { [name]: original }));
    owner[name] = (file, data, ...rest) => {
      depth++;
      try {
        const writeHalf = () => name === 'writeFileSync' && original(file, data.slice(0, data.length / 2), ...rest);
        if (depth === 1) before(name, writeHalf);
        return name.includes('sync') ? undefined : original(file, data, ...rest);
      } finally {
        depth--;
      }
    };
  };
  for (const name of ['writeFileSync', 'renameSync', 'rmSync', 'fsyncSync', 'fdatasyncSync']) intercept(fs, name);
  for (const name of ['writeFile', 'rename']) intercept(fs.promises, name);
  return () => originals.map((restore) => restore());
}
