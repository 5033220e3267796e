import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';

const dist = path.join(import.meta.dirname, '../../dist');

const scriptsHolding = (text) =>
  fs
    .readdirSync(dist, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.js') && fs.readFileSync(path.join(dist, name), 'utf8').includes(text));

// `import { z }` keeps the whole of zod, which every command then loads. `import * as z` keeps what is used.
test("the bundle holds zod's English messages, and not its translations", () => {
  expect(scriptsHolding('Unrecognized key')).not.toEqual([]);
  expect(scriptsHolding('Eingabe')).toEqual([]);
});
