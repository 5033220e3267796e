import { once } from 'node:events';
import http from 'node:http';

/** An HTTP server on a free loopback port. A subclass gives it `respond(request, response)`. */
export class MockServer {
  async start() {
    this.server = http.createServer((request, response) =>
      this.respond(request, response).catch(() => response.destroy()),
    );
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${this.server.address().port}`;
    return this;
  }

  stop() {
    this.server.close().closeAllConnections();
  }
}
