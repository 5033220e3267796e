import net from 'node:net';
import path from 'node:path';
import type { Environment } from '../config/discovery.ts';
import { userStateDirectory } from '../config/platform.ts';
import { BadInput } from '../model/errors.ts';
import { t } from '../model/language.ts';
import { type NamedAs, type Secrets, type Trust, trustIn } from './credentials.ts';

const DEFAULT_PORT = 18789;
const NO_PORT = 0;
/** The names of the address that a local gateway listens on. Others in 127.0.0.0/8 can be other servers. */
const LOCAL_HOSTS = ['127.0.0.1', 'localhost', '[::1]'];

const DEV_PORT = 19001;
const PROFILE_PORTS = { first: 20_000, count: 40_000 };
/** Private, link-local and carrier-grade (tailnet) addresses. */
const PRIVATE_NETWORKS = [
  '10.0.0.0/8',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '169.254.0.0/16',
  '100.64.0.0/10',
  'fc00::/7',
  'fe80::/10',
];

/** Where a gateway is, and what may be shown to it. */
export interface Endpoint extends Trust {
  url: string;
  /** Absent while this device may not be paired. */
  deviceKeyFile?: string;
  /** A token alone gets no scopes beyond loopback. On loopback, only the gateway's answer tells. */
  needsDevice?: boolean;
}

export interface Surroundings extends Secrets {
  /** The port in the lock file of a running gateway. */
  lockedPort?: number;
  /** The profile, if its name decides the port that the config leaves out. */
  portProfile?: string;
}

function isPrivate({ hostname }: URL, env: Environment): boolean {
  const host = hostname.replace(/^\[|\]$|\.$/g, '');
  if (!net.isIP(host)) return /\.(local|ts\.net)$/.test(host) || env.OPENCLAW_ALLOW_INSECURE_PRIVATE_WS === '1';
  const family = (address: string): net.IPVersion => (net.isIPv4(address) ? 'ipv4' : 'ipv6');
  const networks = new net.BlockList();
  for (const [address = '', bits] of PRIVATE_NETWORKS.map((network) => network.split('/')))
    networks.addSubnet(address, Number(bits), family(address));
  return networks.check(host, family(host));
}

function defaultPort(profile: string | undefined): number {
  if (profile === undefined) return DEFAULT_PORT;
  if (profile === 'dev') return DEV_PORT;
  // 32-bit FNV-1a.
  const hash = Buffer.from(profile).reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193) >>> 0, 0x811c9dc5);
  return PROFILE_PORTS.first + (hash % PROFILE_PORTS.count);
}

const isLoopback = ({ hostname }: URL): boolean =>
  LOCAL_HOSTS.includes(hostname) || (net.isIPv4(hostname) && hostname.startsWith('127.'));

/** The address of a gateway on this machine. `OPENCLAW_GATEWAY_PORT=0` rules out all but the one in a lock. */
export function localUrl({
  settings: { gateway },
  configEnv,
  lockedPort,
  portProfile,
}: Surroundings): string | undefined {
  const written = configEnv.OPENCLAW_GATEWAY_PORT?.trim() ?? '';
  const fromEnv = /^\d+$/.test(written) && Number(written) <= 65535 ? Number(written) : undefined;
  const port = lockedPort ?? fromEnv ?? gateway?.port ?? defaultPort(portProfile);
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

function namesOf(url: URL, around: Surroundings): NamedAs {
  const { remote, port } = around.settings.gateway ?? {};
  const configured = port === undefined ? undefined : localUrl({ ...around, lockedPort: port });
  return {
    local: [localUrl(around), configured].some((named) => isSameServer(url, named)),
    remote: isSameServer(url, remote?.url),
    variable: isSameServer(url, around.configEnv.OPENCLAW_GATEWAY_URL),
  };
}

export function endpointAt(address: string, around: Surroundings): Endpoint {
  const url = parseUrl(address);
  if (!url || url.username || url.password || url.search || url.hash) {
    // The address is not repeated: what is wrong with it may be a token.
    const hint = t`Write it as ws://127.0.0.1:18789 or wss://host. The token goes in OPENCLAW_GATEWAY_TOKEN.`;
    throw new BadInput('bad-gateway-url', t`The gateway's address is not a plain ws:// or wss:// URL.`, hint);
  }
  if (url.protocol === 'ws:' && !isLoopback(url) && !isPrivate(url, around.configEnv)) {
    const hint = t`Use wss://, a private or tailnet address, or a tunnel: ssh -N -L 18789:127.0.0.1:${url.port || DEFAULT_PORT} ${url.hostname}`;
    throw new BadInput('clear-text-gateway', t`${url.origin} would carry the token and the chats in clear text.`, hint);
  }
  const access = trustIn(namesOf(url, around), url.protocol === 'wss:', around);
  const hasSecret = Object.values(access.credentials).some(Boolean);
  const needsDevice = !isLoopback(url) || !hasSecret || around.settings.gateway?.auth?.mode === 'none';
  return {
    url: url.href.replace(/\/$/, ''),
    ...access,
    deviceKeyFile: path.join(userStateDirectory(around.processEnv, around.home), 'device.pem'),
    needsDevice,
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
