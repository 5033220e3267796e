import type { ClientRequest } from 'node:http';
import type { TLSSocket } from 'node:tls';
import WebSocket from 'ws';
import { Failure, systemCode } from '../model/errors.ts';
import { t } from '../model/language.ts';
import { plainFingerprint } from './credentials.ts';
import type { Endpoint } from './endpoint.ts';
import { NOT_A_GATEWAY, Unreachable } from './errors.ts';

const CERTIFICATE = 'gateway-certificate';
/** How a proxy turns away someone who has not signed in. */
const PROXY_REFUSALS = [302, 303, 307, 401, 403];

/** The request, whose headers can hold secrets, is written only once the certificate has been seen. */
function sendIfPinned(request: ClientRequest, { url, fingerprint }: Endpoint): void {
  request.once('socket', (socket) =>
    socket.once('secureConnect', () => {
      const shown = plainFingerprint((socket as TLSSocket).getPeerCertificate().fingerprint256 ?? '');
      if (shown === fingerprint) return request.end();
      const message = t`The certificate of ${url} is not the expected one: its SHA-256 is ${shown}.`;
      const hint = t`If the gateway has a new certificate, correct gateway.remote.tlsFingerprint. If not, do not go on.`;
      return request.destroy(new Failure(CERTIFICATE, message, hint));
    }),
  );
}

export function dial(endpoint: Endpoint): WebSocket {
  const { url, headers, fingerprint } = endpoint;
  const pinning = {
    rejectUnauthorized: false,
    finishRequest: (request: ClientRequest) => sendIfPinned(request, endpoint),
  };
  return new WebSocket(url, { headers, ...(fingerprint && pinning) });
}

export function whyNotDialled(error: Error, { url, headers }: Endpoint): Failure {
  if (error instanceof Failure) return error;
  const status = Number(/^Unexpected server response: (\d+)/.exec(error.message)?.[1]);
  if (url.startsWith('wss:') && PROXY_REFUSALS.includes(status)) {
    const hint = t`${headers ? t`Check` : t`If it is a proxy that wants headers, set`} gateway.remote.edgeAuth.`;
    return new Failure('gateway-proxy', t`What answers at ${url} refused the connection with HTTP ${status}.`, hint);
  }
  if (status < 500 || systemCode(error)?.startsWith('HPE_')) {
    return new Failure(NOT_A_GATEWAY, t`What answers at ${url} is not a gateway.`, t`Check the address.`);
  }
  if (/CERT|SIGNATURE/.test(systemCode(error) ?? '')) {
    const hint = t`If it is the gateway's own, put its address in gateway.remote.url and its SHA-256 in .tlsFingerprint.`;
    return new Failure(CERTIFICATE, t`The certificate of ${url} is not trusted: ${error.message}.`, hint);
  }
  const cause = systemCode(error) === 'ECONNREFUSED' ? t`nothing is listening` : error.message;
  return new Unreachable(t`The gateway at ${url} cannot be reached: ${cause}.`);
}
