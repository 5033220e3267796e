import { acknowledgeLink } from '../../../control/acknowledge.ts';
import { t } from '../../../model/language.ts';
import { textLines } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

export async function run(app: App, name: string, acknowledged: boolean): Promise<Report> {
  const readOnly = app.flags.readOnly ?? false;
  const result = await acknowledgeLink(await app.installation(), name, { acknowledged, readOnly });
  const outcome = acknowledged
    ? t`"${result.link}" is taken for one person until its members change: ${result.members.join(', ')}.`
    : t`"${result.link}" is checked again.`;
  return { json: result, lines: () => [...textLines(outcome), ...textLines(t`Noted in ${result.file}.`, 'faint')] };
}
