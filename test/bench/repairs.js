import fs from 'node:fs';
import path from 'node:path';
import { clawscope, race, SCRATCH } from './measure.js';
import { writeState } from './state.js';

const DAMAGED = 50;

/** Each run repairs a state of its own. */
const repairing = (sessions) => () => {
  const state = writeState(fs.mkdtempSync(path.join(SCRATCH, 'repairs-')), { sessions, megabytes: 0.1 });
  for (let index = 1; index <= DAMAGED; index++) {
    const file = path.join(state.directory, `session-${index}.jsonl`);
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('\n', '\n{"torn\n'));
  }
  return clawscope(state, ['fix', '--code', 'corrupt-line', '--yes'], /"done":true/)();
};

export const REPAIR_MEASUREMENTS = [
  [
    `fix with ${DAMAGED} repairs among 10,000 sessions / among 100`,
    2,
    () => race(repairing(10_000), repairing(100), 3),
  ],
];
