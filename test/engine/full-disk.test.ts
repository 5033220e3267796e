import { expect, test } from 'vitest';
import { stateWith } from '../support/state.ts';
import { CONFIG, interceptWrites, live, STEPS } from './ordeal.ts';
import { expectRecovery } from './recovery.ts';

test('a disk that fills up at any write is named, and once there is room nothing is lost or repeated', {
  timeout: 600_000,
}, async () => {
  let failures = 0;
  for (let [point, isReached] = [1, true]; isReached; point += 3) {
    const [state, accepted] = [stateWith(CONFIG), []];
    let writes = 0;
    let stop = interceptWrites((name, writeHalf) => {
      if (!name.startsWith('writeFile') || ++writes < point) return;
      writeHalf();
      throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC', syscall: 'write' });
    });
    const failure = await live(state, STEPS, (text) => accepted.push(text)).catch((error) => error);
    stop();
    isReached = writes >= point;
    if (failure) expect(failure.message).toMatch(new RegExp(`^${state}.*: the disk is full$`));
    failures += Number(failure !== undefined);
    stop = interceptWrites(() => {});
    await expectRecovery(state, point, accepted).finally(stop);
  }
  expect(failures).toBeGreaterThan(20);
});
