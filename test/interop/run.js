// Drives the built clawscope against real OpenClaw gateways. docs/gateway.md says what it needs.
import { command, Screen } from './clawscope.js';
import { ISOLATED, installAndIsolate, stop } from './isolate.js';
import { MockModel } from './model.js';
import { OpenClaw } from './openclaw.js';
import { THROUGH_THE_GATEWAY, WITH_THE_ENGINE, WITHOUT_THE_GATEWAY } from './stories.js';

const STORIES = {
  '2026.9.6': { ...THROUGH_THE_GATEWAY, ...WITHOUT_THE_GATEWAY },
  '2026.7.35': { ...THROUGH_THE_GATEWAY, ...WITH_THE_ENGINE },
};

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

const words = process.argv.slice(2);
if (words[0] === ISOLATED) await runStories(...words.slice(1));
else {
  const unknown = words.find((release) => !Object.hasOwn(STORIES, release));
  if (unknown) stop(`There are no stories for ${unknown}. Choose from ${Object.keys(STORIES).join(', ')}.`);
  installAndIsolate(import.meta.filename, words.length > 0 ? words : Object.keys(STORIES));
}
