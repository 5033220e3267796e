import { EventEmitter, on, once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { deviceProof } from '../../src/gateway/device.ts';
import { isAtLeast } from '../../src/model/release.ts';
import { OpenClaw, until } from '../interop/openclaw.js';
import { Clock } from './clock.js';
import { WINDOW } from './compare.js';
import { ScriptedModel } from './model.js';
import { MODELS } from './story.js';

export const TTL = '5m';
export const PRICES = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
/** At the usual ratios, releases before 2026.8 would compact a window of this size before they pruned it. */
const EARLY_PRUNING = { softTrimRatio: 0.1, hardClearRatio: 0.2, minPrunableToolChars: 10_000 };
const PATIENCE_MS = 180_000;

function providerOf(name, api, baseUrl) {
  const facts = { reasoning: true, input: ['text', 'image'], contextWindow: WINDOW, maxTokens: 8192, cost: PRICES };
  const ids = MODELS.flatMap((model) => (model.startsWith(`${name}/`) ? model.slice(name.length + 1) : []));
  const models = ids.map((id) => ({ id, name: id, ...facts }));
  return { api, baseUrl, apiKey: 'drift-key', request: { allowPrivateNetwork: true }, models };
}

function configure(config, release, modelUrl, mode) {
  const providers = {
    anthropic: providerOf('anthropic', 'anthropic-messages', modelUrl),
    local: providerOf('local', 'openai-completions', `${modelUrl}/v1`),
  };
  const defaults = {
    ...config.agents.defaults,
    model: { primary: MODELS[0] },
    userTimezone: 'Asia/Shanghai',
    heartbeat: { every: '500h', target: 'none' },
    contextPruning: { mode, ttl: TTL, ...(!isAtLeast(release, '2026.8') && EARLY_PRUNING) },
    compaction: { mode: 'default', keepRecentTokens: 6000, memoryFlush: { enabled: false } },
    ...(isAtLeast(release, '2026.8') && { utilityModel: '' }),
  };
  // In code mode some models are offered no `read`.
  const codeMode = isAtLeast(release, '2026.9.6') ? false : undefined;
  return {
    ...config,
    meta: { lastTouchedVersion: release },
    agents: { defaults },
    models: { ...config.models, providers },
    tools: { exec: { host: 'gateway', security: 'full', ask: 'off' }, codeMode },
    skills: { allowBundled: ['none'] },
    session: { reset: { mode: 'idle', idleMinutes: 1_000_000 } },
  };
}

/** A real gateway on a scripted model and a clock that can skip, and an operator's connection to it. */
class DriftGateway {
  frames = new EventEmitter();
  calls = 0;

  /** `mode` is that of `contextPruning`. `adapt` has the last word on the config and the environment. */
  async start({ release, prefix, home }, mode, adapt = () => {}) {
    this.stateDir = path.join(home, '.openclaw');
    this.workspace = path.join(this.stateDir, 'workspace');
    fs.mkdirSync(this.workspace, { recursive: true });
    // Before 2026.8 a heartbeat runs only if this file has a task.
    if (!isAtLeast(release, '2026.8'))
      fs.writeFileSync(path.join(this.workspace, 'HEARTBEAT.md'), '- Check the disk.\n');
    this.clock = new Clock(path.join(home, 'clock'));
    this.model = await new ScriptedModel(this.clock).start();
    this.openclaw = new OpenClaw(prefix, home, this.model.url);
    const file = path.join(this.stateDir, 'openclaw.json');
    const config = configure(JSON.parse(fs.readFileSync(file, 'utf8')), release, this.model.url, mode);
    const frugal = { OPENCLAW_TRAJECTORY: '0', OPENCLAW_EXEC_SHELL_SNAPSHOT: '0' };
    adapt(config, Object.assign(this.openclaw.env, this.clock.env, frugal));
    fs.writeFileSync(file, JSON.stringify(config, null, 2));
    await this.boot();
  }

  async boot() {
    await this.openclaw.start();
    await until('a connection', () => this.connect(path.join(this.openclaw.env.HOME, 'device.pem')).catch(() => false));
  }

  async connect(keyFile) {
    this.socket = new WebSocket(this.openclaw.url);
    this.socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      this.frames.emit(frame.event ?? frame.id, frame);
    };
    const challenge = await this.event('connect.challenge');
    const claim = {
      client: { id: 'cli', mode: 'cli', version: 'drift', platform: process.platform },
      role: 'operator',
      scopes: ['operator.read', 'operator.write', 'operator.admin'],
      auth: { token: this.openclaw.token },
    };
    const device = deviceProof(keyFile, claim, challenge);
    return this.call('connect', { minProtocol: 3, maxProtocol: 4, ...claim, device });
  }

  async call(method, params) {
    const id = String(++this.calls);
    this.socket.send(JSON.stringify({ type: 'req', id, method, params }));
    const [{ ok, payload, error }] = await once(this.frames, id, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (!ok) throw new Error(`${method}: ${error.message}`);
    return payload;
  }

  /** The next event of that name whose payload passes `test`. */
  async event(name, test = () => true) {
    for await (const [{ payload }] of on(this.frames, name, { signal: AbortSignal.timeout(PATIENCE_MS) })) {
      if (test(payload)) return payload;
    }
  }

  async stop() {
    this.socket?.close();
    this.model?.stop();
    await this.openclaw?.stop();
  }
}

/** Stops the gateway after `use`, and kills it if the process ends first. */
export async function withGateway(install, mode, use, adapt) {
  const gateway = new DriftGateway();
  const kill = () => gateway.openclaw?.child?.kill('SIGKILL');
  process.once('exit', kill);
  try {
    await gateway.start({ ...install, home: path.join(install.home, mode) }, mode, adapt);
    return await use(gateway);
  } finally {
    await gateway.stop();
    process.off('exit', kill);
  }
}
