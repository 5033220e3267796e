import { BadInput } from '../../../model/errors.ts';
import { t } from '../../../model/language.ts';
import { own } from '../../../model/lenient.ts';
import type { App } from '../../app.ts';
import { COMPLETION_SCRIPTS } from '../../completion/scripts.ts';

export async function run(app: App, shell: string): Promise<undefined> {
  const script = own(COMPLETION_SCRIPTS, shell);
  if (!script) throw new BadInput('bad-usage', t`There is no completion for "${shell}".`, t`Name bash or zsh.`);
  await app.output.raw(script);
}
