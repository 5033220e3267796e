import * as library from '@alcalzone/ansi-tokenize';
import fc from 'fast-check';
import libraryWidth from 'string-width';
import { expect, test } from 'vitest';
import stringWidth, { styledCharsFromTokens, tokenize } from '../../../src/tui/terminal/ink-text.ts';
import { span } from '../../../src/view/line.ts';
import { paint } from '../../../src/view/paint.ts';

test('Ink gets the same widths and characters as its own libraries would give it', () => {
  const text = fc
    .array(fc.constantFrom('a', ' ', '中', '，', '👍', '👨‍👩‍👧', '🇯🇵', 'e\u0301', '❤️', 'ｶ', '─', '✓', '\u001b[2J'))
    .map((parts) => parts.join(''));
  const tone = fc.constantFrom('plain', 'strong', 'faint', 'italic', 'accent', 'bad', 'selected', 'match', 'banner');
  const property = fc.property(fc.array(fc.tuple(text, tone)), fc.constantFrom('colour', 'mono'), (parts, palette) => {
    const painted = paint(
      parts.map((part) => span(...part)),
      palette,
    );
    expect(stringWidth(painted)).toBe(libraryWidth(painted));
    expect(styledCharsFromTokens(tokenize(`${painted}\n.`))).toEqual(
      library.styledCharsFromTokens(library.tokenize(`${painted}\n.`)),
    );
    expect(styledCharsFromTokens(tokenize(`${painted}.`)).at(-1).styles).toEqual([]);
  });
  fc.assert(property, { seed: 8, numRuns: 300 });
});
