import fs from 'node:fs';
import path from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { copyFixture, FIXTURES, readJson, scratch, write } from './state.ts';

const DIRECTORY = path.join(FIXTURES, 'field-cases');
/** By case and path, each byte as one character. */
const PACKED = JSON.parse(brotliDecompressSync(fs.readFileSync(path.join(DIRECTORY, 'more.json.br'))).toString());

export const FIELD_CASES = [...fs.readdirSync(DIRECTORY).filter((name) => !name.includes('.')), ...Object.keys(PACKED)];

/** A private copy of a case's state directory, and what is expected of it. */
export function fieldCase(name) {
  if (!PACKED[name]) {
    return {
      state: copyFixture(`field-cases/${name}/state`),
      expected: readJson(path.join(DIRECTORY, name, 'expected.json')),
    };
  }
  const copy = scratch();
  for (const [file, bytes] of Object.entries(PACKED[name])) write(path.join(copy, file), Buffer.from(bytes, 'latin1'));
  return { state: path.join(copy, 'state'), expected: readJson(path.join(copy, 'expected.json')) };
}
