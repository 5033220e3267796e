// Loaded into the gateway too, where it sets `Date` ahead, so that an idle hour takes no time.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const LOOK_MS = 20;
/** Turns start on even minutes, so each has a time stamp of its own and none is close to the end of an odd TTL. */
const GRAIN_MS = 120_000;

export class Clock {
  ahead = 0;

  constructor(file) {
    this.file = file;
    this.env = { DRIFT_CLOCK: file, NODE_OPTIONS: `--import=${import.meta.url}` };
    fs.writeFileSync(file, '0');
  }

  now() {
    return Date.now() + this.ahead;
  }

  /** `minutes` is even, and counts from the start of the last turn. */
  async skip(minutes) {
    this.ahead = Math.floor(this.now() / GRAIN_MS) * GRAIN_MS + minutes * 60_000 - Date.now();
    fs.writeFileSync(`${this.file}.new`, String(this.ahead));
    fs.renameSync(`${this.file}.new`, this.file);
    await sleep(2 * LOOK_MS);
  }
}

function follow(file) {
  const [realNow, last] = [Date.now, { lookedAt: 0, ahead: 0 }];
  Date.now = () => {
    const real = realNow();
    if (real - last.lookedAt >= LOOK_MS) {
      // First, because a patched `fs` asks for the time too.
      last.lookedAt = real;
      last.ahead = Number(fs.readFileSync(file, 'utf8'));
    }
    return real + last.ahead;
  };
  globalThis.Date = new Proxy(Date, {
    construct: (real, given, type) => Reflect.construct(real, given.length > 0 ? given : [Date.now()], type),
  });
}

if (process.env.DRIFT_CLOCK) follow(process.env.DRIFT_CLOCK);
