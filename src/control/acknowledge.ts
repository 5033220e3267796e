import path from 'node:path';
import { stateOfFinding } from '../doctor/dismissed.ts';
import { NotFound, Refusal } from '../model/errors.ts';
import type { Finding } from '../model/finding.ts';
import { faultOf } from '../model/finding.ts';
import { t } from '../model/language.ts';
import { fold } from '../model/lenient.ts';
import { membersOf, membersSpelled } from '../rules/identity-links.ts';
import type { Accepted } from '../storage/acknowledged.ts';
import { acknowledgedFile, readAccepted } from '../storage/acknowledged.ts';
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

async function changeAccepted(
  installation: Installation,
  change: (old: Accepted) => Partial<Accepted>,
): Promise<string> {
  const file = acknowledgedFile(installation);
  makeDirectory(path.dirname(file));
  await withLock(file, () => {
    const old = readAccepted(installation);
    const content = { config: installation.paths.configFile, ...old, ...change(old) };
    writeAtomically(file, `${JSON.stringify(content, undefined, 2)}\n`);
  });
  return file;
}

/** Records that the operator accepts a finding as it is now, or takes that back. */
export async function dismissFinding(
  installation: Installation,
  finding: Finding,
  isDismissed: boolean,
): Promise<void> {
  await changeAccepted(installation, ({ findings }) => {
    const { [faultOf(finding)]: _, ...others } = findings;
    return { findings: isDismissed ? { ...others, [faultOf(finding)]: stateOfFinding(finding) } : others };
  });
  recordWrite(installation, {
    action: isDismissed ? 'dismiss' : 'undismiss',
    route: 'file',
    target: finding.code,
    outcome: 'done',
  });
}

/** Records that a link's present members are one person, or takes that back. The config is not touched. */
export async function acknowledgeLink(
  installation: Installation,
  name: string,
  { acknowledged, readOnly }: { acknowledged: boolean; readOnly: boolean },
): Promise<Acknowledgement> {
  if (readOnly) throw new Refusal('read-only', t`Nothing is written under --read-only.`, t`Run again without it.`);
  const all = membersOf(installation.config.settings);
  const link = (all.find((member) => member.name === name) ?? all.find((member) => fold(member.name) === fold(name)))
    ?.name;
  if (link === undefined) {
    const names = [...new Set(all.map((member) => member.name))].join(', ') || 'none';
    throw new NotFound('link-not-found', t`No identity link is named "${name}".`, t`The config has: ${names}.`);
  }
  const members = membersSpelled(all.filter((member) => member.name === link));
  const file = await changeAccepted(installation, ({ links: { [link]: _, ...others } }) => ({
    links: acknowledged ? { ...others, [link]: members } : others,
  }));
  recordWrite(installation, {
    action: acknowledged ? 'acknowledge' : 'unacknowledge',
    route: 'file',
    target: link,
    outcome: 'done',
  });
  return { link, members, acknowledged, file };
}
