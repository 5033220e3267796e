import { fork } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { copyFixture } from './state.ts';

export const sqliteState = () => copyFixture('states/2026.9.6');

export const agentDatabase = (state, agent = 'main') =>
  path.join(state, 'agents', agent, 'agent/openclaw-agent.sqlite');

/** Another process that writes to a database, as a gateway does. SQLite's locks only tell processes apart. */
export function startWriter(file) {
  const child = fork(path.join(import.meta.dirname, 'sqlite-writer.js'), [file], { execArgv: ['--no-warnings'] });
  const exited = once(child, 'exit');
  const stop = async () => {
    if (child.connected) child.disconnect();
    await exited;
  };
  onTestFinished(stop);
  return {
    stop,
    async run(sql) {
      child.send(sql);
      const [{ rows, error }] = await once(child, 'message');
      if (error) throw new Error(error);
      return rows;
    },
  };
}

/** Runs statements and closes the database. Returns the rows of the last. */
export async function runSql(file, ...statements) {
  const writer = startWriter(file);
  const results = [];
  for (const sql of statements) results.push(await writer.run(sql));
  await writer.stop();
  return results.at(-1);
}

const MAIN = 'agent:main:main';

export const relabel = (label) =>
  `UPDATE session_nodes SET entry_json = json_set(entry_json, '$.label', '${label}') WHERE session_key = '${MAIN}'`;

export const labelIn = async (source) => (await source.list()).sessions.find(({ key }) => key === MAIN).row.label;
