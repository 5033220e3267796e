// Run in a network namespace of its own: lists the sessions of a mock gateway at each address given.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { WebSocketServer } from 'ws';

const [executable, recording, ...hosts] = process.argv.slice(2);
const frames = fs.readFileSync(recording, 'utf8').trim().split('\n').map(JSON.parse);

function answerTo({ method, params }) {
  const asked = frames.find((frame) => frame.method === method);
  const { payload = {} } = frames.find(({ type, id }) => type === 'res' && id === asked?.id) ?? {};
  return method === 'connect' && !params.device ? { ...payload, auth: { scopes: [] } } : payload;
}

const server = new WebSocketServer({ port: 0 }).on('connection', (socket) => {
  socket.send(JSON.stringify(frames[0]));
  socket.on('message', (data) => {
    const request = JSON.parse(data);
    socket.send(JSON.stringify({ type: 'res', id: request.id, ok: true, payload: answerTo(request) }));
  });
});
await once(server, 'listening');
for (const host of hosts) {
  const words = [executable, 'session', 'list', '--json', '--gateway', `ws://${host}:${server.address().port}`];
  process.stdout.write(await new Promise((resolve) => execFile(process.execPath, words, (_, out) => resolve(out))));
}
server.close();
