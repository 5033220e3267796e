// A story is plain data, so one seed gives the same one on every release, with pruning on or off.
import { crc32, deflateSync } from 'node:zlib';
import { Dice } from './dice.js';

export const MODELS = [
  'anthropic/claude-sonnet-4-6',
  'anthropic/claude-sonnet-4-5',
  'anthropic/claude-opus-5',
  'anthropic/claude-opus-5-5',
  'local/qwen3-32b',
];
const LATIN = ['INFO GET /v1/ledger 200', 'WARN pool is slow', 'retrying the upload', 'export finished, total 12'];
const WIDE = [
  '缓存命中率下降到百分之六十',
  '롤백을 끝냈습니다 🚀',
  'データベースに接続 𠮷',
  '部署失败，请检查日志。',
  'ﾃｽﾄ ok',
];

function png(side) {
  const chunk = (type, data) => {
    const [body, whole] = [Buffer.concat([Buffer.from(type), data]), Buffer.alloc(data.length + 12)];
    whole.writeUInt32BE(data.length);
    body.copy(whole, 4);
    whole.writeUInt32BE(crc32(body), body.length + 4);
    return whole;
  };
  const greyRows = Buffer.alloc(side * (side + 1), Buffer.from([0, ...Array(side).fill(side)]));
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', Buffer.from([0, 0, 0, side, 0, 0, 0, side, 8, 0, 0, 0, 0])),
    chunk('IDAT', deflateSync(greyRows)),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}

class Author extends Dice {
  serial = 0;
  /** Many results too short to trim, but heavy: the way to a hard clear. */
  isDense = this.chance(0.35);

  sentence = () => `${this.pick(this.chance(0.3) ? WIDE : LATIN)} (${++this.serial})`;

  lines(phrases, chars) {
    let text = '';
    while (text.length < chars) text += `${this.several(1, 4, () => this.pick(phrases)).join(' ')}\n`;
    return text;
  }

  read(extension, content) {
    return { name: 'read', input: { path: `file-${++this.serial}.${extension}` }, content };
  }

  call() {
    return this.oneOf(
      [this.isDense ? 1 : 10, () => this.read('log', this.lines(LATIN, this.between(3500, 15_000)))],
      [this.isDense ? 24 : 2, () => this.read('md', this.lines(WIDE, this.between(2500, 3900)))],
      [1, () => this.read('md', this.lines(WIDE, this.between(4000, 9000)))],
      [1, () => this.read('log', this.lines(LATIN, this.between(16_000, 40_000)))],
      [2, () => this.read('txt', this.sentence())],
      [1, () => this.read('png', png(this.between(8, 40)))],
      [1, () => this.read('missing')],
      [1, () => ({ name: 'exec', input: { command: this.pick(['true', 'echo no >&2; exit 3', 'seq 1 6000']) } })],
    );
  }

  thinking() {
    return this.chance(0.7) ? this.several(1, this.pick([2, 2, 60]), this.sentence).join(' ') : undefined;
  }

  toolRound() {
    const text = this.chance(0.4) ? this.sentence() : undefined;
    return { thinking: this.thinking(), text, calls: this.several(1, 4, () => this.call()) };
  }

  answer(text = this.sentence()) {
    return { thinking: this.thinking(), text };
  }

  ending() {
    const longCommand = { name: 'exec', input: { command: 'touch started; sleep 8' } };
    return this.oneOf(
      [12, () => [this.answer()]],
      [2, () => [this.answer('NO_REPLY')]],
      [1, () => [{ mishap: 'refused' }]],
      [1, () => [{ ...this.answer(), mishap: 'cut' }]],
      [1, () => [{ ...this.answer(), mishap: 'aborted' }]],
      [1, () => [{ calls: [longCommand], mishap: 'aborted-in-tool' }]],
      [2, () => [{ ...this.toolRound(), steer: this.sentence() }, this.answer()]],
    );
  }

  chat() {
    const image = this.chance(0.15) ? png(this.between(8, 40)) : undefined;
    const replies = [...this.several(0, 2, () => this.toolRound()), ...this.ending()];
    return { kind: 'chat', text: this.sentence(), image, replies };
  }

  heartbeat() {
    const text = this.pick(['HEARTBEAT_OK', `${this.sentence()} HEARTBEAT_OK`, 'NO_REPLY', this.sentence()]);
    return { kind: 'heartbeat', replies: [...this.several(0, 1, () => this.toolRound()), this.answer(text)] };
  }

  turn(at) {
    const mayPatch = (share, values) => (this.chance(at === 0 ? 0.6 : share) ? this.pick(values) : undefined);
    const patch = { model: mayPatch(0.12, MODELS), thinkingLevel: mayPatch(0.1, ['off', 'medium', 'medium']) };
    const action = this.oneOf(
      [12, () => this.chat()],
      [at > 0 ? 2 : 0, () => this.heartbeat()],
      [at > 3 ? 1 : 0, () => ({ kind: 'compact' })],
    );
    return { idleMinutes: this.pick([2, 2, 4, 6, 6, 20, 90]), patch, ...action };
  }
}

export function storyOf(seed) {
  const author = new Author(seed);
  return author.several(8, 12, (_, at) => author.turn(at));
}

/** A turn that reads enough to open the gate for trimming by itself. */
export function longReading(seed) {
  const author = new Author(`logs ${seed}`);
  const readLog = () => ({ calls: [author.read('txt.log', author.lines(LATIN, author.between(14_000, 15_000)))] });
  const replies = [...author.several(6, 6, readLog), author.answer()];
  return { kind: 'chat', idleMinutes: 2, patch: {}, text: author.sentence(), replies };
}
