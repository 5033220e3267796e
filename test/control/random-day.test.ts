import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Day, PEOPLE } from './day.ts';

const STEPS_A_DAY = 22;

const someone = fc.constantFrom(...PEOPLE);
const named = (name, weight) => ({
  weight,
  arbitrary: fc.record({ name: fc.constant(name), person: someone, pick: fc.nat(999) }),
});
const write = fc.oneof(
  named('send', 5),
  named('reset', 1),
  named('rewind', 2),
  named('undo', 3),
  named('compact', 1),
  named('resetAll', 1),
);
const cure = fc.oneof(named('mixAndPart', 1), named('tearAndRepair', 1), named('spoilStoreAndRebuild', 1));
const killed = fc.tuple(write, fc.integer({ min: 1, max: 16 })).map(([step, killAt]) => ({ ...step, killAt }));
const step = fc.oneof(
  { arbitrary: write, weight: 6 },
  { arbitrary: cure, weight: 2 },
  { arbitrary: killed, weight: 2 },
);

const OWNERS = {
  native: {},
  'OpenClaw 2026.7': { meta: { lastTouchedVersion: '2026.7.35' } },
  'OpenClaw 2026.3': { meta: { lastTouchedVersion: '2026.3.13' } },
};
const DAYS = Object.keys(OWNERS).flatMap((owner, at) =>
  Array.from({ length: Number(process.env.DAYS ?? 3) }, (_, day) => [owner, 100 * at + day]),
);

test.each(DAYS)(
  'in %s state, day %i loses no text, mixes no people and moves no total',
  { timeout: 300_000 },
  async (owner, seed) => {
    const day = await Day.begin(OWNERS[owner]);
    const taken = [];
    for (const next of fc.sample(step, { seed, numRuns: STEPS_A_DAY, unbiased: true })) {
      taken.push(Object.values(next).join(' '));
      const before = await day.look();
      await day.take(next);
      const after = await day.look();
      const story = taken.join(', ');

      const isKept = (bytes) => after.transcripts.some((kept) => kept.startsWith(bytes));
      expect(
        before.transcripts.filter((bytes) => !isKept(bytes)),
        story,
      ).toEqual([]);
      expect(
        after.found.filter((mark) => day.accepted.includes(mark)),
        story,
      ).toEqual(day.accepted.toSorted());
      expect(day.mixedRequests(), story).toEqual([]);
      const [counted, made] = [after.calls - before.calls, after.requests - before.requests];
      if (next.killAt) expect(counted >= 0 && counted <= made, story).toBe(true);
      else expect(counted, story).toBe(made);
    }
  },
);
