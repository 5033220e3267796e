import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Watch } from './clawscope.js';
import { until } from './openclaw.js';
import { Operator } from './operator.js';

const INES = { id: 555_000_222, first_name: 'Ines' };
const CHAT = `agent:main:telegram:direct:${INES.id}`;
const KEY_COOLDOWN_MS = 65_000;
const OUTAGES = ['gateway-down', 'channel-down', 'turn-failed'];

/** A bot on Telegram, whose every command needs an approval. */
export const withTelegram = (config, { telegram }) => ({
  ...telegram.joining(config, [INES], { execApprovals: { enabled: true, approvers: [`${INES.id}`] } }),
  session: { dmScope: 'per-channel-peer' },
  tools: { exec: { host: 'gateway', security: 'allowlist', ask: 'always' } },
});

async function outages({ run }) {
  const { findings } = await run('doctor');
  return findings.filter(({ code, severity }) => OUTAGES.includes(code) && severity !== 'info');
}

const activityOf = async ({ run }) => (await run('queue')).sessions.find(({ key }) => key === CHAT);

async function isAnswered({ model, telegram }, question = model.question()) {
  telegram.write(INES, question.text);
  await until('the answer on Telegram', () => telegram.sent.some((text) => text.includes(question.answer)));
}

async function asOperator({ openclaw }, work) {
  const operator = await new Operator().connect(openclaw);
  await work(operator).finally(() => operator.close());
}

/** The watch, the doctor and the screen all tell of the fault, and then of its end. */
async function breaksAndRecovers(world, { code, says, shows, mend }) {
  const { watch, screen } = world;
  assert.match((await watch.sees('raised', code)).finding.message, says);
  assert.deepEqual(
    (await outages(world)).map((finding) => finding.code),
    [code],
  );
  await screen.sees(shows);
  await mend();
  await watch.sees('cleared', code);
  assert.deepEqual(await outages(world), []);
  await until('the screen to recover', () => !new RegExp(shows).test(screen.text()));
}

/** In order. A terminal UI and a watch stay open throughout. */
export const WHEN_THINGS_BREAK = {
  async 'finds nothing wrong with a bot that answers'(world) {
    world.watch = new Watch(world.openclaw.env);
    await isAnswered(world);
    assert.deepEqual(await outages(world), []);
    await world.screen.sees('gateway ●.*telegram ●');
  },

  async 'shows a turn that a channel started, while it runs'(world) {
    const slow = world.model.question({ slow: true });
    const answered = isAnswered(world, slow);
    await until('the turn in the queue', async () => (await activityOf(world))?.runningText?.includes(slow.text));
    world.screen.press('2');
    await world.screen.sees(`Working on number ${world.model.asked}`);
    slow.release();
    await answered;
    await until('the turn to end', async () => !(await activityOf(world)));
  },

  'shows a turn that waits for an approval': (world) =>
    asOperator(world, async (operator) => {
      const answered = isAnswered(world, world.model.question({ runs: 'echo approved' }));
      const { id, command } = await until('the approval', async () => (await activityOf(world))?.approval);
      assert.equal(command, 'echo approved');
      world.screen.press('4');
      await world.screen.sees('Approval.*echo approved');
      await operator.call('exec.approval.resolve', { id, decision: 'allow-once' });
      await answered;
      await until('the turn to end', async () => !(await activityOf(world)));
    }),

  async 'reports a failing model, and its recovery'(world) {
    world.model.isFailing = true;
    world.telegram.write(INES, world.model.question().text);
    await breaksAndRecovers(world, {
      code: 'turn-failed',
      says: /invalid x-api-key/,
      shows: '1 failing',
      async mend() {
        world.model.isFailing = false;
        // OpenClaw does not use a key again so soon after it was refused.
        await sleep(KEY_COOLDOWN_MS);
        await isAnswered(world);
      },
    });
  },

  'reports a stopped channel, and its recovery': (world) =>
    asOperator(world, async (operator) => {
      await operator.call('channels.stop', { channel: 'telegram' });
      await breaksAndRecovers(world, {
        code: 'channel-down',
        says: /telegram is not running/,
        shows: 'telegram ✗ stopped',
        mend: () => operator.call('channels.start', { channel: 'telegram' }),
      });
    }),

  async 'reports a killed gateway, and its recovery'(world) {
    await world.openclaw.stop('SIGKILL');
    await breaksAndRecovers(world, {
      code: 'gateway-down',
      says: /crashed or was killed/,
      shows: 'gateway ✗ down.*stale',
      mend: () => world.openclaw.start(),
    });
    await isAnswered(world);
  },

  async 'told each break and each recovery once, to the command too'({ watch }) {
    const told = watch.events.filter(({ finding }) => OUTAGES.includes(finding.code));
    assert.deepEqual(
      told.map(({ event, finding }) => `${event} ${finding.code}`),
      OUTAGES.toReversed().flatMap((code) => [`raised ${code}`, `cleared ${code}`]),
    );
    await until('the command to have had them all', () => watch.heard().length === watch.events.length);
  },
};
