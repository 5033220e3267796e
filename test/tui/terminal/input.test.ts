import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { TerminalInput } from '../../../src/tui/terminal/input.ts';

const [START, END] = ['\u001b[200~', '\u001b[201~'];

function feeding() {
  const input = new TerminalInput({ setRawMode() {} });
  const passed = [];
  vi.spyOn(input, 'write').mockImplementation((text) => passed.push(text) > 0);
  return { input, passed };
}

afterEach(() => vi.useRealTimers());

test('a paste reaches Ink in one piece, wherever the terminal cuts it', () => {
  const stream = `ab${START}first\rpaste${END}c${START}${END}${START}third${END}d`;
  const property = fc.property(fc.array(fc.nat(stream.length)), (cuts) => {
    const { input, passed } = feeding();
    const ends = [...cuts.toSorted((a, b) => a - b), stream.length];
    for (const [index, end] of ends.entries()) input.receive(stream.slice(ends[index - 1] ?? 0, end));
    expect(passed.join('')).toBe(stream);
    expect(passed).toEqual(expect.arrayContaining([`first\rpaste${END}`, `third${END}`]));
  });
  fc.assert(property, { seed: 200, numRuns: 300 });
});

test('Ctrl-C ends a paste that has lost its end, but not one that goes on', () => {
  vi.useFakeTimers();
  const { input, passed } = feeding();
  for (const chunk of [`${START}a\u0003`, `b${END}`, `${START}lost`]) input.receive(chunk);
  vi.advanceTimersByTime(60_000);
  expect(passed.splice(0)).toEqual([START, `a\u0003b${END}`, START]);
  input.receive('\u0003');
  vi.advanceTimersByTime(1000);
  expect(passed).toEqual([`${END}\u0003`]);
});

test('the wheel and a click are reported with their place, except inside a paste', () => {
  const { input } = feeding();
  const turns = [];
  input.on('mouse', ({ notches, column, row }) => turns.push([notches, column, row]));
  input.receive(`\u001b[<64;5;9M${START}\u001b[<64;1;1M${END}\u001b[<65;70;9M\u001b[<0;3;2M\u001b[<0;3;2m`);
  expect(turns).toEqual([
    [-1, 4, 8],
    [1, 69, 8],
    [0, 2, 1],
  ]);
});
