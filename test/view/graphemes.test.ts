import fc from 'fast-check';
import { expect, test } from 'vitest';
import { graphemes } from '../../src/view/line.ts';

const PIECES = [
  'a',
  ' ',
  '中',
  '가',
  '\u11a8',
  '\u0301',
  '\u200d',
  '\ufe0f',
  '❤',
  '👩',
  '🏽',
  '🇨',
  '\u0600',
  '\r',
  '\n',
  'क',
  '्',
];

test('text is split as the segmenter splits it', () => {
  const segmenter = new Intl.Segmenter();
  const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 24 }).map((pieces) => pieces.join(''));
  const agrees = (text) => {
    expect(graphemes(text)).toEqual(Array.from(segmenter.segment(text), ({ segment }) => segment));
  };
  fc.assert(fc.property(texts, agrees), { seed: 23, numRuns: 2000 });
});
