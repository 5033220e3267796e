import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { install } from './openclaw.js';

export const ISOLATED = '--isolated';
const ISOLATE = ['--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

export function stop(message) {
  console.error(message);
  process.exit(2);
}

/**
 * Installing needs the network. OpenClaw itself runs where there is nothing but loopback: there `script` is started
 * once for each release, with `ISOLATED`, the release, where it is installed, a scratch home and `more`.
 */
export function installAndIsolate(script, releases, { more = [], nodeOptions = [] } = {}) {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 24 || (major === 24 && minor < 16))
    stop(`OpenClaw needs Node 24.16 or later. This is ${process.version}.`);
  if (spawnSync('unshare', [...ISOLATE, 'true']).status !== 0) {
    stop('This test needs Linux with "unshare", "ip" and user namespaces, to keep OpenClaw off the network.');
  }
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'clawscope-interop-'));
  const reusable = process.env.INTEROP_INSTALLS?.split(path.delimiter) ?? [];
  const failed = releases.filter((release) => {
    // What follows a "+" names another set-up of the same release.
    const [version] = release.split('+');
    const installed = install(version, reusable, path.join(root, `install-${version}`));
    if (!installed) stop(`npm did not install openclaw ${release} in ${root}. Try again, or set INTEROP_INSTALLS.`);
    const words = [script, ISOLATED, release, path.resolve(installed), path.join(root, release), ...more];
    const command = [...ISOLATE, process.execPath, ...nodeOptions, ...words];
    return spawnSync('unshare', command, { stdio: 'inherit' }).status !== 0;
  });
  if (failed.length === 0) fs.rmSync(root, { recursive: true, force: true });
  console.log(
    failed.length === 0 ? 'All stories passed.' : `Failed on ${failed.join(' and ')}. State and logs are in ${root}.`,
  );
  process.exitCode = failed.length === 0 ? 0 : 1;
}
