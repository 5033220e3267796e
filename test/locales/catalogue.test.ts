import fs from 'node:fs';
import { compileMessageOrThrow } from '@lingui/message-utils/compileMessage';
import { parseSync, Visitor } from 'oxc-parser';
import { expect, test } from 'vitest';
import { idOfCount, idOfTemplate } from '../../src/locales/translator.ts';
import zh from '../../src/locales/zh.json';
import { TERMS } from '../../src/model/terms.ts';

const SOURCES = fs
  .readdirSync('src', { recursive: true })
  .filter((file) => /\.tsx?$/.test(file))
  .map((file) => `src/${file}`);

const used = new Set(TERMS);
/** Sentences that are drawn, and are not marked for translation. */
const unmarked = [];
for (const file of SOURCES) {
  const marked = new Set();
  const check = (node, text) => {
    const isForPeople = /^src\/(view|tui|doctor\/checks)\//.test(file) && !/^[\s{]*(clawscope|\w+:) /.test(text);
    if (isForPeople && !marked.has(node) && /[a-z]{2} [a-z]+ [a-z]{2}/.test(text)) unmarked.push(`${file}: ${text}`);
  };
  new Visitor({
    TaggedTemplateExpression({ tag, quasi }) {
      marked.add(quasi);
      if (tag.name === 't') used.add(idOfTemplate(quasi.quasis.map(({ value }) => value.cooked)));
    },
    Property: ({ key }) => marked.add(key),
    CallExpression({ callee, arguments: [, noun, plural] }) {
      if (callee.name !== 'counted') return;
      marked.add(noun).add(plural);
      used.add(idOfCount(noun.value, plural?.value ?? `${noun.value}s`));
    },
    Literal: (node) => typeof node.value === 'string' && check(node, node.value),
    TemplateLiteral: (node) => check(node, idOfTemplate(node.quasis.map(({ value }) => value.cooked))),
  }).visit(parseSync(file, fs.readFileSync(file, 'utf8')).program);
}

test('every message has a translation', () => {
  expect([...used].filter((id) => !Object.hasOwn(zh, id))).toEqual([]);
});

test('every translation is used', () => {
  expect(Object.keys(zh).filter((id) => !used.has(id))).toEqual([]);
});

test('no sentence of a screen or a finding is left unmarked', () => {
  expect(unmarked).toEqual([]);
});

test('a translation compiles, and has the values of its message', () => {
  const valuesOf = (id) => [...new Set([...id.matchAll(/\{(\d+)[,}]/g)].map(([, number]) => number))].sort();
  const compiledValues = (text) => [
    ...new Set(compileMessageOrThrow(text).flatMap((piece) => (Array.isArray(piece) ? piece[0] : []))),
  ];
  const odd = Object.entries(zh).filter(([id, text]) => `${valuesOf(id)}` !== `${compiledValues(text).sort()}`);
  expect(odd).toEqual([]);
});
