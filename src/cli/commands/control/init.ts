import { initialise } from '../../../control/engine/init.ts';
import { Refusal } from '../../../model/errors.ts';
import { t } from '../../../model/language.ts';
import { faint, line } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

export async function run(app: App, directory: string | undefined): Promise<Report> {
  if (app.flags.readOnly) throw new Refusal('read-only', t`--read-only is set.`, t`Start again without it.`);
  const { stateDir, configFile, created, isDefault } = await initialise(app.installationOptions(), directory);
  const where = isDefault ? '' : ` --state-dir ${/^[\w/.-]+$/.test(stateDir) ? stateDir : JSON.stringify(stateDir)}`;
  return {
    json: { stateDir, configFile, created },
    lines: () => [
      line(created ? t`Made ${stateDir}.` : t`${stateDir} is set up, and its config was left as it is.`),
      line(t`Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or name a model in ${configFile}. Then:`),
      line(faint(`  clawscope${where} session send main "Hello"`)),
      line(faint(`  clawscope${where}`)),
    ],
  };
}
