import fc from 'fast-check';
import JSON5 from 'json5';
import { expect, test } from 'vitest';
import { withValueAt } from '../../src/config/text-edit.ts';
import { replaceAt, toNode, toValue } from '../../src/config/tree.ts';

test.each([
  ['{ a: 1 /* one */, b: 2 } // 保留', 'a', 5, '{ a: 5 /* one */, b: 2 } // 保留'],
  ['{\n  a: 1, // one\n}\n', 'b.c', 'x', '{\n  a: 1, // one\n  b: { c: "x" },\n}\n'],
  ['{\r\n\t"a": 1\r\n}', 'b', [1, 2], '{\r\n\t"a": 1,\r\n\t"b": [1, 2]\r\n}'],
  ['{ a: {} }', 'a.b', true, '{ a: { b: true } }'],
  ["{ a: ['x', 'y'] }", 'a.1', null, "{ a: ['x'] }"],
  ["{ a: ['x', 'y'] }", 'a.0', null, "{ a: ['y'] }"],
  ['{ a: [\n  1, // mine\n  2,\n  3\n] }', 'a.1', null, '{ a: [\n  1, // mine\n  3\n] }'],
  ['{\n  "a": 1,\n  "b": 2\n}', 'b', null, '{\n  "a": 1\n}'],
  ['{ a: 1, b: 2, a: 3 }', 'a', null, '{ b: 2 }'],
  ['{ a: 1 /* , */ }', 'b', 2, '{ a: 1, b: 2 /* , */ }'],
])('%j with %s = %j', (text, setting, value, edited) => {
  expect(withValueAt(text, setting.split('.'), value)).toBe(edited);
});

test('an edit changes that value alone, keeps every comment, and leaves JSON as JSON', () => {
  const key = fc.constantFrom('a', 'b', 'c/d.e', '名');
  const scalar = fc.oneof(fc.nat(9), fc.constantFrom('x, y', '// no', '[\n]', '😀'));
  const { record } = fc.letrec((tie) => ({
    record: fc.dictionary(key, fc.oneof({ maxDepth: 3 }, scalar, tie('record')), { minKeys: 1 }),
  }));
  const commented = (value) => JSON5.stringify(value, null, 2).replaceAll('\n', ' // note, }\n');
  const layouts = fc.constantFrom(
    JSON.stringify,
    (value) => JSON.stringify(value, null, 2),
    JSON5.stringify,
    commented,
  );
  const [path, value] = [
    fc.array(key, { minLength: 1, maxLength: 3 }),
    fc.oneof(scalar, fc.constant(null), fc.array(scalar)),
  ];
  const property = fc.property(record, layouts, path, value, (config, layOut, path, value) => {
    const [text, source] = [layOut(config), { file: '' }];
    const old = path.reduce((inner, name) => inner?.[name], config);
    fc.pre(typeof old !== 'object' && (value !== null || old !== undefined));
    const edited = withValueAt(text, path, value);
    const wanted = replaceAt(toNode(config, source), path, value === null ? undefined : toNode(value, source));
    const isJson = text === JSON.stringify(config) || text === JSON.stringify(config, null, 2);
    expect((isJson ? JSON : JSON5).parse(edited)).toEqual(toValue(wanted));
    expect(edited.split('// note').length).toBe(text.split('// note').length);
  });
  fc.assert(property, { seed: 13, numRuns: 300 });
});
