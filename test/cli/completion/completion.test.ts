import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cli, EXECUTABLE } from '../../support/cli.ts';
import { sqliteState } from '../../support/sqlite.ts';
import { isolatedEnv, scratch, stateWith, write } from '../../support/state.ts';

const AWKWARD = `agent:main:group:it's "ours" $(touch x) !1 发布`;
const rows = { 'agent:main:main': {}, 'agent:main:direct:alice': {}, 'agent:ops:main': {}, [AWKWARD]: {} };

async function offered(line, ...tail) {
  const { code, stdout } = await cli(undefined, ['complete', '--', `clawscope ${line}`, ...tail]);
  expect(code).toBe(0);
  return stdout.split('\n').slice(0, -1);
}

test.each([
  ['doc', ['doctor']],
  ['run-', []],
  ['sessions hi', ['history']],
  ['--json session li', ['list']],
  ['session list --k', ['--kind']],
  ['session list --state', ['--state-dir']],
  ['session list --kind gr', ['group']],
  ['--state-dir ', []],
])('"%s" offers %j', async (line, expected) => {
  expect(await offered(line)).toEqual(expected);
});

test('session keys come from the state that the line names, where a session is expected', async () => {
  const state = `--state-dir '${stateWith({}, { ...rows, 'agent:main:direct:\u001b[2J': {} })}'`;
  expect(await offered(`${state} session history agent:main:d`)).toEqual(['agent:main:direct:alice']);
  expect(await offered(`context ${state} dir`)).toEqual(['direct:alice']);
  expect(await offered(`logs ${state} --agent=ops --session `)).toEqual(['agent:ops:main']);
  expect(await offered(`session send ${state} main `)).toEqual([]);
  expect(await offered(`doctor --state-dir ${sqliteState()} agent:main:rew`)).toEqual(['agent:main:rewound']);
});

test.each([
  ['agent:main:', 'gr', ''],
  ["'", 'agent:main:gr', "'"],
  ['"', 'agent:main:gr', '"'],
])('in bash, %s%s becomes the key itself, whatever it holds', async (head, tail, closing) => {
  const bin = scratch();
  fs.chmodSync(write(path.join(bin, 'clawscope'), `#!/bin/sh\n'${process.execPath}' '${EXECUTABLE}' "$@"\n`), 0o755);
  const line = `clawscope session show ${head}${tail}`;
  const env = isolatedEnv({ PATH: `${bin}:${process.env.PATH}`, OPENCLAW_STATE_DIR: stateWith({}, rows) });
  const script = `${(await cli(undefined, ['completion', 'bash'])).stdout}
    COMP_LINE=$1 COMP_POINT=\${#1}; _clawscope clawscope "$3"; eval "printf %s $2\${COMPREPLY[0]}$4"`;
  expect(`${execFileSync('bash', ['-c', script, '-', line, head, tail, closing], { env, cwd: bin })}`).toBe(AWKWARD);
});

test('another shell is refused', async () => {
  expect(await cli(undefined, ['completion', 'fish'])).toMatchObject({ code: 2, stdout: '' });
});
