import { resolveSession } from '../../../inspect/sessions/resolve.ts';
import { t } from '../../../model/language.ts';
import { queuePolicy } from '../../../rules/queue.ts';
import { rule } from '../../../view/layout.ts';
import { faint, type Line, line, span, strong } from '../../../view/line.ts';
import { queueLines } from '../../../view/queue.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

export async function run(app: App, name: string | undefined): Promise<Report> {
  const installation = await app.installation();
  const { config, profile } = installation;
  const { observable, note, lanes, sessions: busy } = await app.activity();
  // A session whose first message still waits has no row yet.
  const named =
    name === undefined
      ? undefined
      : (busy.find(({ key }) => key === name) ?? (await resolveSession(installation, name)));
  const views = (named ? [named] : busy).map(({ key }) => {
    const session = installation.sessions.find((one) => one.key === key) ?? { key, row: {} };
    const activity = busy.find((one) => one.key === key);
    return { key, policy: queuePolicy(session, config.settings, profile), activity, observable, note };
  });
  const sessions = views.map(({ key, policy, activity }) => ({
    key,
    ...policy,
    running: false,
    waiting: [],
    ...activity,
  }));
  const nothing = (): Line => {
    const { mode, source } = queuePolicy({ key: '', row: {} }, config.settings, profile);
    const state = observable
      ? t`Nothing is running or waiting.`
      : span(t`The queue is not observable. ${note ?? ''}`.trim(), 'warn');
    return line(state, faint(t` The mode is ${mode}, from ${source}.`));
  };
  return {
    json: { observable, note, lanes, sessions },
    lines: (width) =>
      views.length === 0
        ? [nothing()]
        : views.flatMap((view) => [rule(width, [strong(view.key)]), ...queueLines(view, Date.now(), width)]),
  };
}
