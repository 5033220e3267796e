import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readBackward, readForward } from '../../src/storage/line-reader.ts';
import { scratch, write } from '../support/state.ts';

const SEEDED = { seed: 20260316, numRuns: 300 };
const entryLine = fc.string({ unit: 'grapheme', maxLength: 40 }).map((text) => JSON.stringify({ type: 'x', text }));
const files = fc.record({
  lines: fc.array(fc.oneof(entryLine, fc.constantFrom('', '{"torn')), { maxLength: 25 }),
  ending: fc.constantFrom('\n', '\r\n'),
  bom: fc.constantFrom('', '\ufeff'),
  isFinished: fc.boolean(),
  block: fc.integer({ min: 1, max: 200 }),
});
const textOf = ({ lines, ending, bom, isFinished }) => bom + lines.join(ending) + (isFinished ? ending : '');

test('reading backwards gives the lines of the file, whatever the block size and wherever it resumes', () => {
  const file = path.join(scratch(), 'lines.jsonl');
  const property = fc.property(files, fc.nat(), (saved, pick) => {
    write(file, textOf(saved));
    const sizes = { block: saved.block, longestLine: Infinity };
    const read = [...readBackward(file, Infinity, sizes)].flat();
    expect(read.map(({ text }) => text).reverse()).toEqual(saved.lines.filter(Boolean));
    if (read.length === 0) return;
    const index = pick % read.length;
    expect([...readBackward(file, read[index].position, sizes)].flat()).toEqual(read.slice(index + 1));
  });
  fc.assert(property, SEEDED);
});

test('reading forwards gives every byte once, cut only between lines', () => {
  const file = path.join(scratch(), 'lines.jsonl');
  const property = fc.property(files, (saved) => {
    write(file, textOf(saved));
    const sizes = { block: saved.block, longestLine: Infinity };
    const chunks = Array.from(readForward(file, sizes), ({ bytes }) => bytes.toString());
    expect(chunks.join('')).toBe(textOf(saved));
    expect(chunks.slice(0, -1).filter((chunk) => !chunk.endsWith('\n'))).toEqual([]);
  });
  fc.assert(property, SEEDED);
});

test('a line past the limit is skipped, and its neighbours are read', () => {
  const file = write(path.join(scratch(), 'long.jsonl'), `{"type":"a"}\n${'x'.repeat(500)}\n{"type":"b"}\n`);
  const sizes = { block: 32, longestLine: 100 };
  const backward = [...readBackward(file, Infinity, sizes)].flat().map(({ entry, damage }) => entry?.type ?? damage);
  expect(backward).toEqual(['b', expect.stringMatching(/over the limit/), 'a']);
  expect(Array.from(readForward(file, sizes), ({ oversized }) => oversized ?? false)).toEqual([false, true, false]);
});
