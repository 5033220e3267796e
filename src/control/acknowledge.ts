import path from 'node:path';
import { NotFound, Refusal } from '../model/errors.ts';
import { fold } from '../model/lenient.ts';
import { membersOf, membersSpelled } from '../rules/identity-links.ts';
import { acknowledgedFile, readAcknowledged } from '../storage/acknowledged.ts';
import type { Installation } from '../storage/installation.ts';
import { makeDirectory, writeAtomically } from '../storage/write/files.ts';
import { withLock } from '../storage/write/lock.ts';
import { recordWrite } from './record.ts';

interface Acknowledgement {
  link: string;
  members: string[];
  acknowledged: boolean;
  file: string;
}

/** Records that a link's present members are one person, or takes that back. The config is not touched. */
export async function acknowledgeLink(
  installation: Installation,
  name: string,
  { acknowledged, readOnly }: { acknowledged: boolean; readOnly: boolean },
): Promise<Acknowledgement> {
  if (readOnly) throw new Refusal('read-only', 'Nothing is written under --read-only.', 'Run again without it.');
  const all = membersOf(installation.config.settings);
  const link = (all.find((member) => member.name === name) ?? all.find((member) => fold(member.name) === fold(name)))
    ?.name;
  if (link === undefined) {
    const names = [...new Set(all.map((member) => member.name))].join(', ') || 'none';
    throw new NotFound('link-not-found', `No identity link is named "${name}".`, `The config has: ${names}.`);
  }
  const members = membersSpelled(all.filter((member) => member.name === link));
  const file = acknowledgedFile(installation);
  makeDirectory(path.dirname(file));
  await withLock(file, () => {
    const links = readAcknowledged(installation);
    if (acknowledged) links.set(link, members);
    else links.delete(link);
    const content = { config: installation.paths.configFile, links: Object.fromEntries(links) };
    writeAtomically(file, `${JSON.stringify(content, undefined, 2)}\n`);
  });
  recordWrite(installation, {
    action: acknowledged ? 'acknowledge' : 'unacknowledge',
    route: 'file',
    target: link,
    outcome: 'done',
  });
  return { link, members, acknowledged, file };
}
