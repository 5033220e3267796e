import { Engine } from '../../engine/engine.ts';
import type { Installation } from '../../storage/installation.ts';
import type { BackendHost } from '../backend.ts';
import { GatewayLink } from '../gateway/link.ts';

/** Runs what waits, with nobody to tell. Each message was confirmed when it was accepted. */
export async function drainInboxes(installation: () => Installation): Promise<void> {
  const ignore = (): void => {};
  const host: BackendHost = { emit: ignore, ask: async () => undefined, assertNoGateway: () => gateway.assertAbsent() };
  const gateway = new GatewayLink(installation, host);
  const engine = new Engine({ ...host, installation, now: Date.now, onReply: ignore, onActivity: ignore });
  await engine.finishAll();
}
