// A story is plain data: rounds, in each of which several people write at once, and something may befall the gateway.
import { Dice } from '../drift/dice.js';

const NAMES = ['Ines', '王伟', 'Omar', '陈静', 'Uma', '李娜', 'Bob', 'Noor'];
export const MEMBERS = NAMES.map((first_name, index) => ({ id: 5_550_001 + index, first_name }));
export const STRANGERS = ['赵磊', 'Zed'].map((first_name, index) => ({ id: 5_550_101 + index, first_name }));
export const ROOM = { id: -1_001_234_567_890, title: '运营群 Ops' };
const UNLISTED_ROOM = { id: -1_009_876_543_210, title: 'Elsewhere' };

const ROUNDS = 7;
const CALM_ROUNDS = 1;
const CALM_EVERY = 5;

class Author extends Dice {
  serial = 0;

  /** `afterMs` counts from the start of the round. `model` is what the model does with it. */
  message(from, more) {
    return { number: ++this.serial, from, afterMs: this.between(0, 3000), model: {}, isLetIn: true, ...more };
  }

  burst(from) {
    const first = this.message(from, { model: this.pick([{ slowMs: 4000 }, { command: 'sleep 4' }]) });
    const behind = (_, index) =>
      this.message(from, { afterMs: first.afterMs + 2500 + index * this.between(900, 1500) });
    return [first, ...this.several(1, 2, behind)];
  }

  harmless(from) {
    return this.oneOf(
      [4, () => [this.message(from)]],
      [1, () => [this.message(from, { model: { command: 'sleep 1' } })]],
      [2, () => this.burst(from)],
    );
  }

  troubled(from) {
    const one = (more) => () => [this.message(from, more)];
    return this.oneOf(
      [2, one({ model: { status: 400 } })],
      [2, one({ model: { status: this.pick([429, 500, 529]), times: this.between(1, 2) } })],
      [1, one({ model: { stalls: true } })],
      [1, one({ model: { breaksOff: true } })],
      [2, one({ model: { stalls: true }, isAborted: true })],
      [2, one({ model: { says: this.pick(['NO_REPLY', '']) } })],
      [5, one({ telegram: this.pick([400, 403, 429, 502]) })],
    );
  }

  inRoom() {
    const [member, stranger] = [this.pick(MEMBERS), this.pick(STRANGERS)];
    return this.oneOf(
      [2, () => this.message(member, { room: ROOM, mentions: true })],
      [2, () => this.message(member, { room: ROOM, isLetIn: false })],
      [1, () => this.message(stranger, { room: ROOM, mentions: true, isLetIn: false })],
      [1, () => this.message(member, { room: UNLISTED_ROOM, mentions: true, isLetIn: false })],
    );
  }

  job(isCalm) {
    return this.message(undefined, { to: MEMBERS[0], model: !isCalm && this.chance(0.4) ? { status: 400 } : {} });
  }

  /** After a 401 the gateway leaves its key alone for minutes, so that can only end a story. */
  lastRound() {
    const [first, second] = MEMBERS;
    return {
      messages: [this.message(first, { model: { status: 401 }, afterMs: 0 }), this.message(second, { afterMs: 6000 })],
    };
  }

  round(isCalm) {
    const event = isCalm || this.chance(0.6) ? undefined : this.pick(['restart', 'kill', 'bad-config']);
    const isDisrupted = event === 'restart' || event === 'kill';
    // The first is kept for jobs, so that what reaches a chat is of one kind.
    const writers = MEMBERS.slice(1);
    const acts = writers.map((from) =>
      isCalm || isDisrupted || this.chance(0.45) ? this.harmless(from) : this.troubled(from),
    );
    const messages = [
      ...acts.flat(),
      this.inRoom(),
      ...(this.chance(0.5) ? [this.message(this.pick(STRANGERS), { isLetIn: false })] : []),
      ...(!isDisrupted && this.chance(0.5) ? [this.job(isCalm)] : []),
    ];
    return { isCalm, event, eventAfterMs: this.between(2000, 9000), messages };
  }
}

export function storyOf(seed) {
  const author = new Author(seed);
  const isCalm = (index) => index < CALM_ROUNDS || seed % CALM_EVERY === 0;
  return {
    dmPolicy: author.pick(['pairing', 'allowlist']),
    rounds: [
      ...Array.from({ length: ROUNDS }, (_, index) => author.round(isCalm(index))),
      ...(isCalm(ROUNDS) ? [] : [author.lastRound()]),
    ],
  };
}
