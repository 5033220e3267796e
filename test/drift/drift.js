import { DriftGateway } from './gateway.js';
import { Player } from './player.js';
import { RequestCheck } from './requests.js';
import { storyOf } from './story.js';

async function checkRequests(gateway, release, options) {
  const check = new RequestCheck(gateway, release, options);
  let seed = options.seed;
  for (; !check.hasSeenEnough; seed++) {
    const key = `agent:main:story-${seed}`;
    check.startStory(seed, key);
    await new Player(gateway, key, check).play(storyOf(seed));
    console.log(`${release}  seed ${seed}: ${check.compared} requests so far, ${check.differed} differed`);
  }
  const listed = (tally) =>
    [...tally]
      .map(([name, count]) => `${name} ${count}`)
      .sort()
      .join(', ') || 'none';
  const matched = check.compared - check.differed;
  console.log(`${release}  seeds ${options.seed} to ${seed - 1}: ${matched} of ${check.compared} requests matched.`);
  console.log(`  ${matched - check.whole} of those held text that is not on disk: ${listed(check.unstored)}.`);
  console.log(`  Steps at work in them: ${listed(check.exercised)}.`);
  return check.differed === 0;
}

/** Whether nothing has drifted. */
export async function drift(install, options) {
  const gateway = new DriftGateway();
  process.once('SIGTERM', () => gateway.stop().finally(() => process.exit(1)));
  try {
    await gateway.start(install, 'cache-ttl');
    return await checkRequests(gateway, install.release, options);
  } finally {
    await gateway.stop();
  }
}
