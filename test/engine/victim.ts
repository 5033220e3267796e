import fs from 'node:fs';
import { interceptWrites, live } from './ordeal.ts';

// victim STATE TEXT POINT: sends the text, and is killed at that write, or halfway through it if POINT is odd.
const [state, text, point] = process.argv.slice(2);
let writes = 0;
interceptWrites((_, writeHalf) => {
  if (++writes !== Number(point)) return;
  if (writes % 2) writeHalf();
  process.kill(process.pid, 'SIGKILL');
});
void live(state, [text], () => fs.writeSync(1, 'accepted')).then(() => fs.writeSync(2, `${writes}`));
