import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { fit, wrap } from '../../src/view/layout.ts';
import { line, plainText, span } from '../../src/view/line.ts';
import { markdownLines } from '../../src/view/markdown.ts';

const SEEDED = { seed: 80_24, numRuns: 400 };
const pieces = fc.constantFrom(
  'a',
  'word',
  ' ',
  '  ',
  '中文',
  '，',
  '👍',
  '👨‍👩‍👧',
  '🇯🇵',
  'e\u0301',
  '❤️',
  'ｶ',
  '\t',
  '\u001b[2J',
  '─',
);
const lines = fc
  .array(fc.array(pieces, { maxLength: 30 }), { maxLength: 4 })
  .map((parts) => line(...parts.map((part, index) => span(part.join(''), index % 2 ? 'strong' : 'plain'))));
const widths = fc.integer({ min: 2, max: 60 });
const withoutSpaces = (text) => text.replaceAll(' ', '');

test('wrapping keeps every character, splits none, and stays inside the width', () => {
  const characters = (text) =>
    Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment).filter((one) => one !== ' ');
  const property = fc.property(lines, widths, (one, width) => {
    const wrapped = wrap(one, width).map(plainText);
    expect(withoutSpaces(wrapped.join(''))).toBe(withoutSpaces(plainText(one)));
    expect(wrapped.flatMap(characters)).toEqual(characters(plainText(one)));
    expect(wrapped.filter((text) => stringWidth(text) > width)).toEqual([]);
  });
  fc.assert(property, SEEDED);
});

test('a fitted line has exactly the width', () => {
  fc.assert(
    fc.property(lines, widths, (one, width) => stringWidth(plainText(fit(one, width))) === width),
    SEEDED,
  );
});

test('no text brings a control character to the terminal', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: 'binary' }),
      fc.string({ unit: 'binary-ascii' }),
      (a, b) => !/\p{Cc}/u.test(span(a + b).text),
    ),
    SEEDED,
  );
});

test('words stay whole where they fit', () => {
  expect(wrap(line('deploy the service 到生产环境'), 12).map((one) => plainText(one).trimEnd())).toEqual([
    'deploy the',
    'service 到生',
    '产环境',
  ]);
});

test('Markdown is drawn lightly, and a link shows where it leads', () => {
  const drawn = markdownLines('# Plan\n- **ship** `it`\n```sh\nnpm *test*\n```\n[docs](https://example.com)', 40);
  expect(drawn.map(plainText)).toEqual(['Plan', '• ship it', '│ sh', '│ npm *test*', '[docs](https://example.com)']);
  expect(drawn[1]).toContainEqual({ text: 'ship', tone: 'strong' });
});

test('no wrapped line starts with closing punctuation, or ends with an opening bracket', () => {
  const sentence = fc.array(fc.constantFrom('你好，', '世界。', '（注）', '「是」', '好！', 'ok, ', '吗？', '中'), {
    maxLength: 40,
  });
  const property = fc.property(sentence, fc.integer({ min: 8, max: 30 }), (parts, width) => {
    for (const row of wrap(line(parts.join('')), width)) expect(plainText(row)).not.toMatch(/^[，。）」！？,]|[（「]$/);
  });
  fc.assert(property, SEEDED);
});

test('Markdown hides no word, however its marks are put together', () => {
  const marks = [
    '```',
    '~~~',
    '\n',
    '\n\n',
    '> ',
    '- ',
    '1. ',
    '# ',
    '    ',
    '[a]: ',
    '| ',
    '---',
    '- [x] ',
    '<p>',
    '**',
    '`',
  ];
  const property = fc.property(fc.array(fc.constantFrom(...marks, 'WORD', 'WORD '), { maxLength: 25 }), (parts) => {
    const count = (text) => text.split('WORD').length;
    expect(count(markdownLines(parts.join(''), 400).map(plainText).join('\n'))).toBe(count(parts.join('')));
  });
  fc.assert(property, { ...SEEDED, numRuns: 5000 });
  expect(markdownLines('Run this:\n```rm -rf build```\nThen retry.', 40).map(plainText)).toEqual([
    'Run this:',
    'rm -rf build',
    'Then retry.',
  ]);
  expect(
    markdownLines(`${'> '.repeat(50_000)}deep`, 40)
      .map(plainText)
      .join(''),
  ).toContain('deep');
});
