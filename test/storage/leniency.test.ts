import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseLine } from '../../src/model/entry.ts';
import { redact, redactedJson } from '../../src/model/secrets.ts';
import { parseRow, rowSchema } from '../../src/model/session.ts';

test('the quick way to check a row agrees with the schema, whatever the fields hold', () => {
  const fields = fc.constantFrom('sessionId', 'updatedAt', 'origin', 'delivery', 'usageFamilySessionIds', 'unknown');
  const nested = fc.dictionary(fc.constantFrom('label', 'threadId', 'context', 'other'), fc.jsonValue({ maxDepth: 1 }));
  const rows = fc.oneof(
    fc.dictionary(fields, fc.oneof(fc.jsonValue({ maxDepth: 1 }), nested, fc.constantFrom(17e8, 17e11, '17'))),
    fc.constant([]),
  );
  fc.assert(
    fc.property(rows, (row) => void expect(parseRow(row)).toEqual(rowSchema.safeParse(row).data)),
    { seed: 5000, numRuns: 500 },
  );
});

test('a field of the wrong type reads as absent, and unknown fields are kept', () => {
  const message = { role: 'user', content: [{ type: 'text', text: 7 }, null], usage: 'none', extra: 1 };
  expect(parseLine(JSON.stringify({ type: 'message', message }), 0).entry).toEqual({
    type: 'message',
    message: { role: 'user', content: [{ type: 'text' }, { type: 'unreadable' }], extra: 1 },
  });
});

test.each([
  `sk-ant-api03-${'a'.repeat(30)}`,
  `ghp_${'A'.repeat(36)}`,
  `123456789:${'B'.repeat(35)}`,
  `Bearer ${'c'.repeat(24)}`,
  `postgres://admin:${'d'.repeat(12)}@db`,
  `-----BEGIN RSA PRIVATE KEY-----\n${'e'.repeat(40)}\n-----END RSA PRIVATE KEY-----`,
])('the credential %j is masked in text and in JSON', (secret) => {
  for (const masked of [redact(`use\n${secret} now`), JSON.parse(redactedJson({ text: `use\n${secret} now` })).text]) {
    expect(masked).toMatch(/^use\n.*\[redacted\].* now$/);
    expect(masked).not.toMatch(/(\w)\1{9}/);
  }
});

test('session keys and ordinary words are not taken for credentials', () => {
  const text =
    'agent:main:subagent:a930a0b2-1111-4222-8333-444455556666 task-management-system-overview https://a.example/b';
  expect(redact(text)).toBe(text);
});
