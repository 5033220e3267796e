// Drives the built clawscope against real OpenClaw gateways. docs/gateway.md says what it needs.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { command, Screen } from './clawscope.js';
import { MockModel } from './model.js';
import { install, OpenClaw } from './openclaw.js';
import { THROUGH_THE_GATEWAY, WITH_THE_ENGINE, WITHOUT_THE_GATEWAY } from './stories.js';

const STORIES = {
  '2026.9.6': { ...THROUGH_THE_GATEWAY, ...WITHOUT_THE_GATEWAY },
  '2026.7.35': { ...THROUGH_THE_GATEWAY, ...WITH_THE_ENGINE },
};
const ISOLATED = '--isolated';
const ISOLATE = ['--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

function stop(message) {
  console.error(message);
  process.exit(2);
}

/** Each story builds on the one before, so the first failure ends the run. */
async function runStories(release, prefix, home) {
  const model = await new MockModel().start();
  const openclaw = new OpenClaw(prefix, home, model.url);
  const world = { model, openclaw, run: (...words) => command(openclaw.env, ...words) };
  let story = 'starts';
  try {
    await openclaw.start();
    world.screen = new Screen(openclaw.env);
    for (story of Object.keys(STORIES[release])) {
      await STORIES[release][story](world);
      console.log(`ok    ${release}  ${story}`);
    }
  } catch (error) {
    console.log(`FAIL  ${release}  ${story}\n${error.stack}`);
    process.exitCode = 1;
  } finally {
    world.screen?.close();
    model.stop();
    await openclaw.stop();
  }
}

/** Installing needs the network. OpenClaw itself runs where there is nothing but loopback. */
function installAndIsolate(releases) {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 24 || (major === 24 && minor < 16))
    stop(`OpenClaw needs Node 24.16 or later. This is ${process.version}.`);
  if (spawnSync('unshare', [...ISOLATE, 'true']).status !== 0) {
    stop('This test needs Linux with "unshare", "ip" and user namespaces, to keep OpenClaw off the network.');
  }
  const unknown = releases.find((release) => !Object.hasOwn(STORIES, release));
  if (unknown) stop(`There are no stories for ${unknown}. Choose from ${Object.keys(STORIES).join(', ')}.`);

  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'clawscope-interop-'));
  const reusable = process.env.INTEROP_INSTALLS?.split(path.delimiter) ?? [];
  const failed = releases.filter((release) => {
    const installed = install(release, reusable, path.join(root, `install-${release}`));
    if (!installed) stop(`npm did not install openclaw ${release} in ${root}. Try again, or set INTEROP_INSTALLS.`);
    const prefix = path.resolve(installed);
    const words = [process.execPath, import.meta.filename, ISOLATED, release, prefix, path.join(root, release)];
    return spawnSync('unshare', [...ISOLATE, ...words], { stdio: 'inherit' }).status !== 0;
  });
  if (failed.length === 0) fs.rmSync(root, { recursive: true, force: true });
  console.log(
    failed.length === 0 ? 'All stories passed.' : `Failed on ${failed.join(' and ')}. State and logs are in ${root}.`,
  );
  process.exitCode = failed.length === 0 ? 0 : 1;
}

const words = process.argv.slice(2);
if (words[0] === ISOLATED) await runStories(...words.slice(1));
else installAndIsolate(words.length > 0 ? words : Object.keys(STORIES));
