import { createHash, createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { asFailure, Failure, systemCode } from '../model/errors.ts';
import { t } from '../model/language.ts';
import type { Challenge } from './protocol.ts';

/** What a device vouches for with its signature. */
interface Claim {
  client: { id: string; mode: string; platform: string };
  role: string;
  scopes: readonly string[];
  auth: { token?: string };
}

function createKey(file: string): void {
  const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    fs.writeFileSync(file, pem, { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw asFailure(error, file);
  }
}

function loadKey(file: string): KeyObject {
  if (!fs.existsSync(file)) createKey(file);
  try {
    return createPrivateKey(fs.readFileSync(file));
  } catch {
    throw new Failure('bad-device-key', t`${file} cannot be read as a private key.`, t`Delete it, and pair again.`);
  }
}

/** The `device` of a connect request. The key is made on first use, and a gateway remembers it once paired. */
export function deviceProof(keyFile: string, { client, role, scopes, auth }: Claim, { nonce, ts }: Challenge): object {
  const key = loadKey(keyFile);
  const publicKey = createPublicKey(key).export({ format: 'jwk' }).x ?? '';
  const id = createHash('sha256').update(Buffer.from(publicKey, 'base64url')).digest('hex');
  const family = '';
  const fields = [
    'v3',
    id,
    client.id,
    client.mode,
    role,
    scopes.join(),
    ts,
    auth.token,
    nonce,
    client.platform,
    family,
  ];
  const signature = sign(null, Buffer.from(fields.join('|')), key).toString('base64url');
  return { id, publicKey, signature, signedAt: ts, nonce };
}
