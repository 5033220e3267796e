import net from 'node:net';
import path from 'node:path';
import type { Environment } from '../config/discovery.ts';
import type { Settings } from '../config/schema.ts';
import { BadInput } from '../model/errors.ts';
import { own } from '../model/lenient.ts';
import { rememberSecret } from '../model/secrets.ts';

const DEFAULT_PORT = 18789;
const NO_PORT = 0;
/** The names of the address that a local gateway listens on. Others in 127.0.0.0/8 can be other servers. */
const LOCAL_HOSTS = ['127.0.0.1', 'localhost', '[::1]'];

export interface Credentials {
  token?: string;
  password?: string;
}

/** Where a gateway is, and what may be shown to it. */
export interface Endpoint {
  url: string;
  credentials: Credentials;
  /** What to do when it does not accept them. */
  credentialHint: string;
  /** Set where a token alone gets no scopes: beyond loopback, and with no token at all. */
  deviceKeyFile?: string;
}

export interface Surroundings {
  settings: Settings;
  /** With the `.env` files. What is only there was found, like the config, and not handed over. */
  configEnv: Environment;
  processEnv: Environment;
  home: string;
  /** The port in the lock file of a running gateway. */
  lockedPort?: number;
}

const isLoopback = ({ hostname }: URL): boolean =>
  LOCAL_HOSTS.includes(hostname) || (net.isIPv4(hostname) && hostname.startsWith('127.'));

/** The address of a gateway on this machine. `OPENCLAW_GATEWAY_PORT=0` rules out all but the one in a lock. */
export function localUrl({ settings: { gateway }, configEnv, lockedPort }: Surroundings): string | undefined {
  const written = configEnv.OPENCLAW_GATEWAY_PORT?.trim() ?? '';
  const fromEnv = /^\d+$/.test(written) && Number(written) <= 65535 ? Number(written) : undefined;
  const port = lockedPort ?? fromEnv ?? gateway?.port ?? DEFAULT_PORT;
  return port === NO_PORT ? undefined : `${gateway?.tls?.enabled ? 'wss' : 'ws'}://127.0.0.1:${port}`;
}

function parseUrl(text: string): URL | undefined {
  const spelled = text.trim().replace(/^http/i, 'ws');
  return /^wss?:\/\//i.test(spelled) && URL.canParse(spelled) ? new URL(spelled) : undefined;
}

function isSameServer(url: URL, named: string | undefined): boolean {
  const other = parseUrl(named ?? '');
  const placeOf = ({ hostname, port, protocol, pathname }: URL): string =>
    [protocol, LOCAL_HOSTS.includes(hostname) || hostname, port, pathname.replace(/\/$/, '')].join(' ');
  return other !== undefined && placeOf(url) === placeOf(other);
}

type Secret = NonNullable<NonNullable<Settings['gateway']>['auth']>['token'];

/** A secret is text or a reference. Of references, only those to the environment are followed. */
function secretOf(secret: Secret, env: Environment): string | undefined {
  const value = typeof secret === 'object' ? secret.source === 'env' && own(env, secret.id) : secret;
  return value && !value.startsWith('${') ? value.trim() : undefined;
}

/** What the config holds goes only to the gateway that the config names. Any other gets what the operator exported. */
function credentialsFor(url: URL, around: Surroundings): Pick<Endpoint, 'credentials' | 'credentialHint'> {
  const { auth, remote, port } = around.settings.gateway ?? {};
  const configured = port === undefined ? undefined : localUrl({ ...around, lockedPort: port });
  const isLocal = [localUrl(around), configured].some((named) => isSameServer(url, named));
  const sections = [
    ...(isSameServer(url, remote?.url) ? [{ name: 'gateway.remote', values: remote }] : []),
    ...(isLocal ? [{ name: 'gateway.auth', values: auth }] : []),
  ];
  const env = sections.length > 0 ? around.configEnv : around.processEnv;
  // With no address of its own, `gateway.remote` is what this machine's clients show to the local gateway.
  const fallback = isLocal && !remote?.url ? remote : undefined;
  const find = (kind: keyof Credentials): string | undefined =>
    [...sections.map(({ values }) => values?.[kind]), env[`OPENCLAW_GATEWAY_${kind.toUpperCase()}`], fallback?.[kind]]
      .map((secret) => secretOf(secret, env))
      .find(Boolean);
  const credentials = { token: find('token'), password: find('password') };
  for (const secret of Object.values(credentials)) if (secret) rememberSecret(secret);
  const credentialHint = sections[0]
    ? `Check ${sections[0].name}.token (or .password) in the config; without one, export OPENCLAW_GATEWAY_TOKEN.`
    : "Export OPENCLAW_GATEWAY_TOKEN. The config's token goes only to the gateway that the config names.";
  return { credentials, credentialHint };
}

export function endpointAt(address: string, around: Surroundings): Endpoint {
  const url = parseUrl(address);
  if (!url || url.username || url.password || url.search || url.hash) {
    // The address is not repeated: what is wrong with it may be a token.
    const hint = 'Write it as ws://127.0.0.1:18789 or wss://host. The token goes in OPENCLAW_GATEWAY_TOKEN.';
    throw new BadInput('bad-gateway-url', "The gateway's address is not a plain ws:// or wss:// URL.", hint);
  }
  if (url.protocol === 'ws:' && !isLoopback(url)) {
    const hint = `Use wss://, or a tunnel: ssh -N -L 18789:127.0.0.1:${url.port || DEFAULT_PORT} ${url.hostname}`;
    throw new BadInput('clear-text-gateway', `${url.origin} would carry the token and the chats in clear text.`, hint);
  }
  const access = credentialsFor(url, around);
  const hasSecret = Object.values(access.credentials).some(Boolean);
  const needsDevice = !isLoopback(url) || !hasSecret || around.settings.gateway?.auth?.mode === 'none';
  const stateHome = around.processEnv.XDG_STATE_HOME || path.join(around.home, '.local', 'state');
  return {
    url: url.href.replace(/\/$/, ''),
    ...access,
    deviceKeyFile: needsDevice ? path.join(stateHome, 'clawscope', 'device.pem') : undefined,
  };
}

/** Far cheaper than loading the WebSocket client to find that nobody is there. */
export function isListening(address: string): Promise<boolean> {
  const { hostname, port, protocol } = new URL(address);
  return new Promise((resolve) => {
    const socket = net.connect(Number(port) || (protocol === 'wss:' ? 443 : 80), hostname);
    const answer = (isOpen: boolean) => (): void => {
      socket.destroy();
      resolve(isOpen);
    };
    // A port that neither accepts nor refuses has a server with a full backlog behind it.
    socket.once('connect', answer(true)).once('error', answer(false)).setTimeout(1000, answer(true));
  });
}
