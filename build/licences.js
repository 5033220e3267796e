import fs from 'node:fs';
import path from 'node:path';

const PACKAGE_DIRECTORY = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;
const RULE = '-'.repeat(80);

/** What a package ships of its licence: its files, or else that part of its README, or else the licence's name. */
function textIn(directory, { name, license, author }) {
  const names = fs.readdirSync(directory).sort();
  const read = (file) => fs.readFileSync(path.join(directory, file), 'utf8').trim();
  const files = names.filter((file) => LICENCE_FILE.test(file));
  if (files.length > 0) return files.map(read).join('\n\n');
  if (!license) throw new Error(`${name} is bundled, but states no licence.`);
  const readme = names.filter((file) => /^readme/i.test(file)).map(read)[0] ?? '';
  const section = /^#+ Licen[cs]e\s+(.*)/ims.exec(readme)?.[1];
  return (
    section ??
    `By ${author?.name ?? author ?? 'its authors'}. It ships no licence file: see https://spdx.org/licenses/${license}.html`
  );
}

/** The licence of every package that has code in the bundle that `metafile` describes. */
export function licenceTexts(metafile) {
  const files = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const directories = new Set(files.flatMap((file) => PACKAGE_DIRECTORY.exec(file)?.[0] ?? []));
  const sections = [...directories].map((directory) => {
    const manifest = JSON.parse(fs.readFileSync(path.join(directory, 'package.json'), 'utf8'));
    return `${RULE}\n${manifest.name} ${manifest.version} (${manifest.license})\n\n${textIn(directory, manifest)}\n`;
  });
  return ['clawscope bundles the following packages.\n', ...[...new Set(sections)].sort()].join('\n');
}
