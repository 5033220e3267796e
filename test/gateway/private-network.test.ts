import { execFile, spawnSync } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { EXECUTABLE } from '../support/cli.ts';
import { SEPTEMBER, TOKEN } from '../support/gateway.ts';
import { FIXTURES, isolatedEnv, ROOT } from '../support/state.ts';

const HOSTS = ['10.77.0.1', '100.64.0.1', '203.0.113.9'];
const SET_UP = ['ip link set lo up', ...HOSTS.map((host) => `ip address add ${host}/32 dev lo`), 'exec "$@"'];
const ISOLATED = ['--map-root-user', '--net', 'sh', '-c', SET_UP.join(' && '), 'sh'];

test.runIf(spawnSync('unshare', [...ISOLATED, 'true']).status === 0)(
  'a gateway on the LAN or a tailnet is read over ws:// with the device key, and a public one is refused',
  async () => {
    const script = [path.join(ROOT, 'test/support/private-gateway.js'), EXECUTABLE];
    const words = [process.execPath, ...script, path.join(FIXTURES, 'gateway', `${SEPTEMBER}.jsonl`), ...HOSTS];
    const env = isolatedEnv({ OPENCLAW_GATEWAY_TOKEN: TOKEN });
    const { stdout } = await promisify(execFile)('unshare', [...ISOLATED, ...words], { env });
    const answers = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(answers.map(({ sessions, error }) => error?.code ?? sessions.length > 0)).toEqual([
      true,
      true,
      'clear-text-gateway',
    ]);
  },
);
