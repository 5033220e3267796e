import { checkChat } from './chat.js';
import { withGateway } from './gateway.js';
import { Player } from './player.js';
import { judgeReplay, playForReplay } from './replay.js';
import { RequestCheck } from './requests.js';
import { storyOf } from './story.js';

async function checkRequests(gateway, release, options) {
  const check = new RequestCheck(gateway, release, options);
  let seed = options.seed;
  for (; !check.hasSeenEnough; seed++) {
    const key = `agent:main:story-${seed}`;
    check.startStory(seed, key);
    await new Player(gateway, key, check).play(storyOf(seed));
    await check.afterStory();
    console.log(`${release}  seed ${seed}: ${check.compared} requests so far, ${check.differed} differed`);
  }
  const listed = (tally) =>
    [...tally]
      .map(([name, count]) => `${name} ${count}`)
      .sort()
      .join(', ') || 'none';
  const matched = check.compared - check.differed;
  console.log(`${release}  seeds ${options.seed} to ${seed - 1}: ${matched} of ${check.compared} requests matched.`);
  console.log(`  ${check.foretold} were previewed before their message was sent, the others while their turn ran.`);
  console.log(`  ${matched - check.whole} of those held text that is not on disk: ${listed(check.unstored)}.`);
  console.log(`  Steps at work in them: ${listed(check.exercised)}.`);
  console.log(`  History's marks that were held to them: ${listed(check.marks)}.`);
  return check.differed === 0;
}

/** Whether nothing has drifted. Some releases do not take a new policy while they run, so there are two gateways. */
export async function drift(install, options) {
  const seeds = Array.from({ length: options.replays }, (_, at) => options.seed + at);
  const chatMatches = options.requests === 0 || (await checkChat(install));
  const { requestsMatch, withPruning } = await withGateway(install, 'cache-ttl', async (gateway) => {
    const requestsMatch =
      options.requests === 0 || ((await checkRequests(gateway, install.release, options)) && chatMatches);
    const goesOn = seeds.length > 0 && (requestsMatch || options['keep-going']);
    return { requestsMatch, withPruning: goesOn && (await playForReplay(gateway, seeds)) };
  });
  if (!withPruning) return requestsMatch;
  const without = await withGateway(install, 'off', (gateway) => playForReplay(gateway, seeds));
  return judgeReplay(withPruning, without) && requestsMatch;
}
