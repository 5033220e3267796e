import type { Config } from '../../config/config.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { type Admission, type Applicant, admit } from '../../rules/admission.ts';
import { normaliseId } from '../../rules/keys.ts';
import type { Installation } from '../../storage/installation.ts';
import { approvedSenders } from '../../storage/records/reader.ts';

export async function admissionOf(
  installation: Installation,
  caller: Applicant,
  { settings }: Config = installation.config,
): Promise<Admission> {
  if (installation.profile.name === 'native')
    return { decision: 'allow', reason: t`the engine takes whatever its adapter hands it` };
  const accountId = normaliseId(caller.accountId, 'default');
  const approved =
    caller.chatType === 'direct' ? await approvedSenders(installation, fold(caller.channel), accountId) : [];
  return admit({ ...caller, accountId, approved }, settings);
}
