import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const ROOT = path.resolve(import.meta.dirname, '../..');

export async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** The adapter of docs/engine.md, as printed there, and a chat service for it. Both work in `directory`. */
export async function documentedAdapter(directory, env) {
  const [, source] = /```js\n(\/\/ adapter\.mjs\n.*?)```/s.exec(
    fs.readFileSync(path.join(ROOT, 'docs/engine.md'), 'utf8'),
  );
  fs.writeFileSync(path.join(directory, 'adapter.mjs'), source);
  const launcher = `#!/bin/sh\nexec "${process.execPath}" "${path.join(ROOT, 'bin/clawscope.js')}" "$@"\n`;
  fs.writeFileSync(path.join(directory, 'clawscope'), launcher, { mode: 0o755 });

  const delivered = [];
  /** The chats for which the service answers 401. */
  const refused = new Set();
  const service = http.createServer((request, response) =>
    json(request).then(
      (reply) => (refused.has(reply.to) ? response.writeHead(401).end() : response.end(`${delivered.push(reply)}`)),
      () => {},
    ),
  );
  const probe = http.createServer();
  const [servicePort, port] = [await listening(service), await listening(probe)];
  probe.close();
  const settings = { PATH: directory, PORT: `${port}`, SEND_URL: `http://127.0.0.1:${servicePort}/` };
  const groups = [];
  let [child, isClosed] = [undefined, false];
  const kill = (pid) => {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It has ended by itself.
    }
  };

  return {
    delivered,
    refused,
    pid: () => child.pid,
    start() {
      const options = {
        cwd: directory,
        env: { ...env, ...settings },
        detached: true,
        stdio: ['ignore', 'ignore', 'inherit'],
      };
      child = spawn(process.execPath, ['adapter.mjs'], options);
      groups.push(child.pid);
    },
    /** The adapter `alone`, or with its clawscope processes. */
    async kill({ alone = false } = {}) {
      const exited = child.exitCode ?? child.signalCode ?? once(child, 'exit');
      kill(alone ? child.pid : -groups.pop());
      await exited;
    },
    /** Posts until the adapter answers 200, and returns what it answered otherwise. */
    async post(message) {
      const errors = [];
      while (!isClosed) {
        try {
          const response = await fetch(`http://127.0.0.1:${port}/`, { method: 'POST', body: JSON.stringify(message) });
          const text = await response.text();
          if (response.ok) break;
          errors.push(text);
        } catch {
          // The adapter is down.
        }
        await sleep(300);
      }
      return errors;
    },
    close() {
      isClosed = true;
      for (const group of groups.splice(0)) kill(-group);
      service.closeAllConnections();
      service.close();
    },
  };
}
