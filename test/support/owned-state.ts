import fs from 'node:fs';
import path from 'node:path';
import JSON5 from 'json5';
import { onTestFinished } from 'vitest';
import { App } from '../../src/cli/app.ts';
import { cliJson } from './cli.ts';
import { fakeGateway, JULY, TOKEN } from './gateway.ts';
import { copyFixture, isolatedEnv, open, scratch, write } from './state.ts';

export function configure(state, changes) {
  const file = path.join(state, 'openclaw.json');
  write(file, { ...JSON5.parse(fs.readFileSync(file, 'utf8')), ...changes });
}

/** A recorded state directory, and a fake gateway that has its sessions and holds the lock where that release does. */
export async function ownedState(release, { locked = true, auth = { mode: 'token', token: TOKEN }, ...options } = {}) {
  const state = copyFixture(`states/${release}`);
  const env = { TMPDIR: scratch(), HOME: scratch() };
  const directory = path.join(release === JULY ? env.TMPDIR : path.join(state, 'tmp'), `openclaw-${process.getuid()}`);
  const lockFile = locked ? path.join(directory, 'gateway.1a2b3c4d.lock') : undefined;
  const gateway = await fakeGateway(release, { stateDir: state, lockFile, ...options });
  configure(state, { gateway: { port: gateway.port, auth } });
  // Without a lock the port has to be tried, which the tests' environment otherwise rules out.
  if (!locked) env.OPENCLAW_GATEWAY_PORT = `${gateway.port}`;
  for (const { key, row } of (await open(state)).sessions) {
    const deliveryContext = row.delivery?.context ?? row.deliveryContext;
    gateway.add(key, { sessionId: row.sessionId, deliveryContext, chatType: row.chatType });
  }
  const run = (...words) => cliJson(state, [...words, '--yes'], { env });
  return { state, env, gateway, run };
}

/** A controller that stays open, as the terminal UI's does. */
export async function controllerOn(stateDir, env, flags = {}) {
  const app = new App({ stateDir, ...flags }, { env: isolatedEnv(env) });
  onTestFinished(() => app.close());
  const controller = await app.controller();
  await controller.refresh();
  return controller;
}

export const target = (key) => ({ key, agentId: 'main' });
export const carryOut = async (controller, write) => controller.perform(await controller.propose(write));
export const UNHURRIED = { timeout: 30_000, interval: 20 };
