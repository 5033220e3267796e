// Drives the built clawscope against real OpenClaw gateways. docs/contributing/testing.md says what it needs.
import { command, Screen } from './clawscope.js';
import { CURES, REWINDS, UNDONE_RESET, withMemoryHook, withWrongLink } from './cure-stories.js';
import { WHEN_THINGS_BREAK, withTelegram } from './health-stories.js';
import { ISOLATED, installAndIsolate, stop } from './isolate.js';
import { MockModel } from './model.js';
import { OpenClaw } from './openclaw.js';
import { THROUGH_THE_GATEWAY, WITH_THE_ENGINE, WITHOUT_THE_GATEWAY } from './stories.js';
import { MockTelegram } from './telegram.js';

/** Each run has a gateway of its own. */
const RUNS = {
  '2026.9.6': { stories: { ...THROUGH_THE_GATEWAY, ...WITHOUT_THE_GATEWAY } },
  '2026.9.6+telegram': { stories: WHEN_THINGS_BREAK, adapt: withTelegram },
  '2026.9.6+cures': {
    stories: { ...CURES, ...REWINDS },
    adapt: (config, mocks) => withMemoryHook(withWrongLink(config, mocks)),
  },
  '2026.8.2': { stories: { ...THROUGH_THE_GATEWAY, ...WITHOUT_THE_GATEWAY } },
  '2026.7.35': { stories: { ...THROUGH_THE_GATEWAY, ...WITH_THE_ENGINE } },
  '2026.7.35+cures': { stories: { ...CURES, ...REWINDS, ...UNDONE_RESET }, adapt: withWrongLink },
  '2026.6.11+cures': { stories: { ...REWINDS, ...UNDONE_RESET } },
  '2026.6.11': { stories: { ...THROUGH_THE_GATEWAY, ...WITH_THE_ENGINE } },
};

/** Each story builds on the one before, so the first failure ends the run. */
async function runStories(release, prefix, home) {
  const { stories, adapt = (config) => config } = RUNS[release];
  const [model, telegram] = [await new MockModel().start(), await new MockTelegram().start()];
  const openclaw = new OpenClaw(prefix, home, model.url, (config) => adapt(config, { telegram }));
  const world = { release, model, telegram, openclaw, run: (...words) => command(openclaw.env, ...words) };
  let story = 'starts';
  try {
    await openclaw.start();
    world.screen = new Screen(openclaw.env);
    for (story of Object.keys(stories)) {
      await stories[story](world);
      console.log(`ok    ${release}  ${story}`);
    }
  } catch (error) {
    console.log(`FAIL  ${release}  ${story}\n${error.stack}`);
    process.exitCode = 1;
  } finally {
    world.screen?.close();
    world.watch?.close();
    model.stop();
    telegram.stop();
    await openclaw.stop();
  }
}

const words = process.argv.slice(2);
if (words[0] === ISOLATED) await runStories(...words.slice(1));
else {
  const unknown = words.find((release) => !Object.hasOwn(RUNS, release));
  if (unknown) stop(`There are no stories for ${unknown}. Choose from ${Object.keys(RUNS).join(', ')}.`);
  installAndIsolate(import.meta.filename, words.length > 0 ? words : Object.keys(RUNS));
}
