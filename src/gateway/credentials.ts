import { X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { type Environment, expandHome } from '../config/discovery.ts';
import type { Settings } from '../config/schema.ts';
import { resolveSecret } from '../config/secret-references.ts';
import { BadInput } from '../model/errors.ts';
import { t } from '../model/language.ts';
import { rememberSecret } from '../model/secrets.ts';

/** Where `gateway.tls` puts the certificate that it generates, in the state directory. */
const OWN_CERTIFICATE = 'gateway/tls/gateway-cert.pem';

/** What may be shown to one gateway, and how it is recognised. */
export interface Trust {
  credentials: { token?: string; password?: string };
  /** What to do when it does not accept them. */
  credentialHint: string;
  /** For a proxy in front of it. */
  headers?: Record<string, string>;
  /** Its certificate's SHA-256, in lower-case hex. It replaces the usual checks. */
  fingerprint?: string;
}

export interface Secrets {
  settings: Settings;
  /** With the `.env` files. What is only there was found, like the config, and not handed over. */
  configEnv: Environment;
  processEnv: Environment;
  home: string;
  stateDir: string;
}

/** The places in which the config, or its environment, names this gateway. */
export interface NamedAs {
  local: boolean;
  remote: boolean;
  variable: boolean;
}

/** What the config holds goes only to the gateway that the config names. Any other gets what the operator exported. */
function credentialsFor(named: NamedAs, { settings, configEnv, processEnv }: Secrets): Trust {
  const { auth, remote } = settings.gateway ?? {};
  const sections = [
    ...(named.remote ? [{ name: 'gateway.remote', values: remote }] : []),
    ...(named.local ? [{ name: 'gateway.auth', values: auth }] : []),
  ];
  const env = sections.length > 0 || named.variable ? configEnv : processEnv;
  // With no address of its own, `gateway.remote` is what this machine's clients show to the local gateway.
  const fallback = named.local && !remote?.url ? [{ name: 'gateway.remote', values: remote }] : [];
  const problems: string[] = [];
  function find(kind: 'token' | 'password'): string | undefined {
    const variable = `OPENCLAW_GATEWAY_${kind.toUpperCase()}`;
    const inSection = ({ name, values }: (typeof sections)[number]): string | undefined => {
      const { value, problem } = resolveSecret(values?.[kind], settings, env);
      if (problem) problems.push(t`${name}.${kind} ${problem}. Export ${variable} instead.`);
      return value;
    };
    const found = [...sections.map(inSection), env[variable]?.trim(), ...fallback.map(inSection)].find(Boolean);
    if (found) rememberSecret(found);
    return found;
  }
  if (named.local && auth?.mode === 'trusted-proxy') {
    const credentials = { password: find('password') };
    const hint = t`In trusted-proxy mode a local client needs gateway.auth.password, or OPENCLAW_GATEWAY_PASSWORD.`;
    return { credentials, credentialHint: problems[0] ?? hint };
  }
  const credentials = { token: find('token'), password: find('password') };
  const hint = sections[0]
    ? t`Check ${sections[0].name}.token (or .password) in the config; without one, export OPENCLAW_GATEWAY_TOKEN.`
    : t`Export OPENCLAW_GATEWAY_TOKEN. The config's token goes only to the gateway that the config names.`;
  return { credentials, credentialHint: problems[0] ?? hint };
}

function edgeHeaders(isSecure: boolean, { settings, configEnv }: Secrets): Trust['headers'] {
  const headers = Object.entries(settings.gateway?.remote?.edgeAuth ?? {}).map(([name, secret]) => {
    if (!isSecure)
      throw new BadInput('edge-auth', t`gateway.remote.edgeAuth is sent only over wss://.`, t`Use wss://.`);
    const { value, problem = t`is empty` } = resolveSecret(secret, settings, configEnv);
    if (value) rememberSecret(value);
    if (value) return [name, value] as const;
    const hint = t`Put the value in a variable, and write the header as "$NAME".`;
    throw new BadInput('edge-auth', t`gateway.remote.edgeAuth.${name} ${problem}.`, hint);
  });
  return headers.length > 0 ? Object.fromEntries(headers) : undefined;
}

export const plainFingerprint = (written: string): string =>
  written.replace(/^\s*sha-?256\s*[:=]?|[\s:]/gi, '').toLowerCase();

function pinnedFingerprint({ settings }: Secrets): string | undefined {
  const written = settings.gateway?.remote?.tlsFingerprint?.trim();
  const fingerprint = written ? plainFingerprint(written) : undefined;
  if (fingerprint === undefined || /^[\da-f]{64}$/.test(fingerprint)) return fingerprint;
  const hint = t`It has 64 hex digits: openssl x509 -noout -fingerprint -sha256 -in CERTIFICATE`;
  throw new BadInput('bad-fingerprint', t`gateway.remote.tlsFingerprint is not a SHA-256 fingerprint.`, hint);
}

/** The certificate that a gateway generates names no host, so no authority can vouch for it. Its file can. */
function ownFingerprint({ settings, home, stateDir }: Secrets): string | undefined {
  const file = path.resolve(stateDir, expandHome(settings.gateway?.tls?.certPath ?? OWN_CERTIFICATE, home));
  try {
    return plainFingerprint(new X509Certificate(fs.readFileSync(file)).fingerprint256);
  } catch {
    // The usual checks then apply, and say what they miss.
    return undefined;
  }
}

export function trustIn(named: NamedAs, isSecure: boolean, secrets: Secrets): Trust {
  const pinned = isSecure && named.remote ? pinnedFingerprint(secrets) : undefined;
  return {
    ...credentialsFor(named, secrets),
    headers: named.remote ? edgeHeaders(isSecure, secrets) : undefined,
    fingerprint: pinned ?? (isSecure && named.local ? ownFingerprint(secrets) : undefined),
  };
}
