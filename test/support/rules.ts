import path from 'node:path';
import { interpret } from '../../src/config/config.ts';
import { toNode } from '../../src/config/tree.ts';
import { parseRules } from '../../src/model/release.ts';
import { profileNamed } from '../../src/rules/profiles/profile.ts';
import { FIXTURES, readJsonLines } from './state.ts';

export function configFor(config, release = 'native', env = {}) {
  const document = { root: toNode(config, { file: 'openclaw.json' }), files: [], env, problems: [] };
  return interpret(document, { profile: parseRules(release), release });
}

/** The settings and the profile, as the rules take them. */
export const rulesFor = (config, release = 'native') => [
  configFor(config, release).settings,
  profileNamed(parseRules(release)),
];

/** One case for each vector and release. */
export function vectorCases(topic) {
  return readJsonLines(path.join(FIXTURES, 'vectors', `${topic}.jsonl`)).flatMap((vector) =>
    Object.entries(vector.expected).map(([release, expected]) => ({ ...vector, release, expected })),
  );
}
