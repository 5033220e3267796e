import { randomUUID } from 'node:crypto';
import { SessionFiles } from '../engine/session-files.ts';
import { Refusal } from '../model/errors.ts';
import type { Installation } from '../storage/installation.ts';
import type { Backend, BackendHost, Write } from './backend.ts';

export async function openEngineBackend(installation: () => Installation, host: BackendHost): Promise<Backend> {
  const writer = { installation, now: Date.now, assertNoGateway: host.assertNoGateway };
  const filesFor = (write: Write): SessionFiles => {
    if (write.action === 'new' || write.action === 'reset') return new SessionFiles(writer, write.target);
    throw new Refusal('unsupported', `The engine cannot ${write.action}.`, 'Start the gateway.');
  };
  return {
    async plan(write) {
      const files = filesFor(write);
      files.assertWritable(await files.row());
      return {
        effects: ['The transcript is archived beside the store.', 'The key, its settings and memory are kept.'],
      };
    },
    async perform(write) {
      const files = filesFor(write);
      await files.makeDirectories();
      const { sessionId } = await files.restart(await files.row(), randomUUID(), `/${write.action}`);
      return { sessionKey: files.key, sessionId, status: 'done', note: 'New session started.' };
    },
    runningHere: () => [],
    close: async () => {},
  };
}
