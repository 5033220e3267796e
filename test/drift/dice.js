import { crc32 } from 'node:zlib';

/** Random choices that one seed repeats. */
export class Dice {
  constructor(seed) {
    this.state = crc32(`story ${seed}`);
  }

  random() {
    this.state = crc32(String(this.state));
    return this.state / 2 ** 32;
  }

  chance = (share) => this.random() < share;
  between = (least, most) => least + Math.floor(this.random() * (most - least + 1));
  pick = (list) => list[this.between(0, list.length - 1)];
  several = (least, most, make) => Array.from({ length: this.between(least, most) }, make);
  /** Runs one of the `[weight, make]` pairs. */
  oneOf = (...choices) => this.pick(choices.flatMap(([weight, make]) => Array(weight).fill(make)))();
}
