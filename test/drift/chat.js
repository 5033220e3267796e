// A Telegram chat through a compaction and an idle reset, where quoting and carry-over decide what the model has.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../interop/openclaw.js';
import { MockTelegram } from '../interop/telegram.js';
import { withGateway } from './gateway.js';
import { withSession } from './preview.js';
import { marksOf, wrongMarks } from './seen.js';

const PERSON = { id: 5_550_001, first_name: 'Ana' };
const KEY = `agent:main:telegram:direct:${PERSON.id}`;
const TURNS = 14;
const COMPACTS_BEFORE = 7;
const RESETS_BEFORE = 11;

async function play(gateway, telegram) {
  const tally = { marks: 0, quoted: 0, wrong: 0 };
  for (let turn = 0; turn < TURNS; turn++) {
    await gateway.clock.skip(turn === RESETS_BEFORE ? 120 : 2);
    if (turn === COMPACTS_BEFORE) await gateway.call('sessions.compact', { key: KEY });
    const now = gateway.clock.now();
    const marks = turn === 0 ? [] : await withSession(gateway.stateDir, KEY, (...found) => marksOf(...found, now));
    const answer = `Here is the answer (${100 + turn})`;
    gateway.model.onRequest = ({ messages }) => {
      if (!JSON.stringify(messages).includes(`question (${turn})`)) return { text: 'There is nothing to do.' };
      const wrong = wrongMarks(marks, messages);
      for (const difference of wrong) console.log(`DIFFERS  chat, turn ${turn + 1}: ${difference}`);
      tally.marks += marks.length;
      tally.quoted += marks.filter(({ cause }) => /still quotes/.test(cause ?? '')).length;
      tally.wrong += wrong.length;
      return { text: answer };
    };
    telegram.write(PERSON, `Here is my question (${turn})`);
    await until(`answer ${turn + 1}`, () => telegram.sent.includes(answer));
    await sleep(1500);
  }
  return tally;
}

/** Whether every mark was right. */
export async function checkChat(install) {
  const telegram = await new MockTelegram().start();
  const adapt = (config) => {
    Object.assign(config, telegram.joining(config, [PERSON]));
    config.session = { dmScope: 'per-channel-peer', reset: { mode: 'idle', idleMinutes: 60 } };
    config.agents.defaults.compaction.keepRecentTokens = 10;
  };
  const use = (gateway) => {
    telegram.now = () => gateway.clock.now();
    return play(gateway, telegram);
  };
  const home = path.join(install.home, 'chat');
  const { marks, quoted, wrong } = await withGateway({ ...install, home }, 'off', use, adapt).finally(() =>
    telegram.stop(),
  );
  console.log(
    `${install.release}  chat: ${marks - wrong} of ${marks} marks were right, ${quoted} of them by quotation.`,
  );
  return wrong === 0;
}
