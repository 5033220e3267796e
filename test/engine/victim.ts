import fs from 'node:fs';
import { interceptWrites, live } from './ordeal.ts';

// victim STATE POINT [torn]: lives the day, and is killed at that write, or halfway through it.
const [state, point, torn] = process.argv.slice(2);
let writes = 0;
interceptWrites((_, writeHalf) => {
  if (++writes !== Number(point)) return;
  if (torn) writeHalf();
  process.kill(process.pid, 'SIGKILL');
});
await live(state, (text) => fs.writeSync(1, `${text}\n`));
fs.writeSync(2, `${writes}`);
