import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Nothing else listens in the test's own network namespace. */
const PORT = 28789;
const PATIENCE_MS = 180_000;
/** npm can wait for ever on a download that has stalled. */
const INSTALL_MS = 600_000;

const packageIn = (prefix) => path.join(prefix, 'node_modules', 'openclaw');

function releaseIn(prefix) {
  const manifest = path.join(packageIn(prefix), 'package.json');
  return fs.existsSync(manifest) ? JSON.parse(fs.readFileSync(manifest, 'utf8')).version : undefined;
}

/** The first of `prefixes` that has the release, or else `fresh`, once installed there. Undefined if npm fails. */
export function install(release, prefixes, fresh) {
  const existing = prefixes.find((prefix) => releaseIn(prefix) === release);
  if (existing) return existing;
  console.log(`Installing openclaw ${release} from npm…`);
  const options = ['--prefix', fresh, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel', 'error'];
  const limits = { stdio: 'inherit', timeout: INSTALL_MS, killSignal: 'SIGKILL' };
  return spawnSync('npm', ['install', `openclaw@${release}`, ...options], limits).status === 0 ? fresh : undefined;
}

/** Waits for `check` to give something other than false or undefined. */
export async function until(what, check) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(200)) {
    const found = await check();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

function configFor(release, home, modelUrl) {
  const models = [{ id: 'claude-sonnet-4-5', name: 'Mock', contextWindow: 200_000, maxTokens: 8192 }];
  return {
    gateway: {
      mode: 'local',
      port: PORT,
      auth: { mode: 'token', token: 'interop-token' },
      controlUi: { enabled: false },
    },
    agents: {
      defaults: { model: { primary: 'anthropic/claude-sonnet-4-5' }, skipBootstrap: true, heartbeat: { every: '0m' } },
    },
    models: {
      mode: 'replace',
      providers: { anthropic: { baseUrl: modelUrl, api: 'anthropic-messages', apiKey: 'interop-key', models } },
      ...(release.startsWith('2026.9') && { catalogRefresh: { enabled: false } }),
    },
    plugins: { allow: ['anthropic'], slots: { memory: 'none' } },
    update: { checkOnStart: false },
    discovery: { mdns: { mode: 'off' } },
    logging: { file: path.join(home, 'openclaw.log') },
  };
}

/** A real gateway with a home directory of its own. */
export class OpenClaw {
  url = `ws://127.0.0.1:${PORT}`;

  constructor(prefix, home, modelUrl, adapt = (config) => config) {
    const config = adapt(configFor(releaseIn(prefix), home, modelUrl));
    this.program = path.join(packageIn(prefix), 'openclaw.mjs');
    this.token = config.gateway.auth.token;
    this.env = { PATH: process.env.PATH, HOME: home, TMPDIR: path.join(home, 'tmp'), LANG: 'C.UTF-8' };
    for (const directory of ['.openclaw/workspace', 'tmp'])
      fs.mkdirSync(path.join(home, directory), { recursive: true });
    fs.writeFileSync(path.join(home, '.openclaw/openclaw.json'), JSON.stringify(config, null, 2));
  }

  async start() {
    const output = path.join(this.env.HOME, 'gateway.out');
    const log = fs.openSync(output, 'a');
    const env = { ...this.env, OPENCLAW_NO_RESPAWN: '1', OPENCLAW_NO_AUTO_UPDATE: '1', OPENCLAW_DISABLE_BONJOUR: '1' };
    this.child = spawn(process.execPath, [this.program, 'gateway', 'run'], {
      env,
      cwd: env.HOME,
      stdio: ['ignore', log, log],
    });
    fs.closeSync(log);
    this.exited = once(this.child, 'exit');
    await until('the gateway to be ready', async () => {
      if (this.child.exitCode !== null) throw new Error(`The gateway exited. See ${output}.`);
      return (await fetch(`http://127.0.0.1:${PORT}/readyz`).catch(() => undefined))?.ok;
    });
  }

  async stop(signal = 'SIGTERM') {
    this.child?.kill(signal);
    await this.exited;
  }
}
