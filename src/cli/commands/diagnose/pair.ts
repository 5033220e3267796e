import { pair } from '../../../control/gateway/pairing.ts';
import { Refusal } from '../../../model/errors.ts';
import { t } from '../../../model/language.ts';
import { closeInstallation, openInstallation } from '../../../storage/installation.ts';
import { textLines } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

export async function run(app: App): Promise<Report> {
  if (app.flags.readOnly)
    throw new Refusal(
      'read-only',
      t`Pairing leaves a record in the gateway, and --read-only is set.`,
      t`Leave it out.`,
    );
  // The app's own installation may be the gateway's, which cannot be opened yet.
  const local = await openInstallation(app.installationOptions());
  closeInstallation(local);
  const { url, usesDevice } = await pair(local, app.flags.gateway, ({ message, hint }) =>
    app.output.remark(textLines(t`${message}\n${hint}\nWaiting for that. Ctrl-C stops.`)),
  );
  const text = usesDevice ? t`This device is paired with ${url}.` : t`${url} gives full access without pairing.`;
  return { json: { url, paired: usesDevice }, lines: () => textLines(text) };
}
