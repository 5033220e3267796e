import { BadInput } from '../../../model/errors.ts';
import type { ChatType } from '../../../model/session.ts';
import { route } from '../../../rules/routing.ts';
import { findingLines } from '../../../view/findings.ts';
import { routeStepLines } from '../../../view/routes/steps.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

interface Options {
  all?: boolean;
  acknowledge?: string;
  unacknowledge?: string;
  channel?: string;
  peer?: string;
  chatType: ChatType;
  account?: string;
  thread?: string;
  guild?: string;
  team?: string;
}

async function simulate(app: App, options: Options): Promise<Report> {
  const { channel, peer, chatType, account, thread, guild, team } = options;
  if (channel === undefined || peer === undefined) {
    throw new BadInput('bad-usage', 'A route needs --channel and --peer.', 'Or name a session, or pass --all.');
  }
  const { config, profile } = await app.installation();
  const address = {
    channel,
    peerId: peer,
    chatType,
    accountId: account,
    threadId: thread,
    guildId: guild,
    teamId: team,
  };
  const found = route(address, config.settings, profile);
  const steps = found.steps.map((step) => ({ ...step, ...(step.setting && config.locate(step.setting)) }));
  const problems = config.problems.filter(({ severity }) => severity === 'error');
  return {
    json: { ...found, steps, problems },
    lines(width) {
      app.output.remark(problems.flatMap((problem) => findingLines(problem, width)));
      return routeStepLines(found, config, width);
    },
  };
}

export async function run(app: App, session: string | undefined, options: Options): Promise<Report> {
  const { all, acknowledge, unacknowledge, channel, peer } = options;
  if ([session, all, acknowledge, unacknowledge, channel ?? peer].filter((given) => given !== undefined).length > 1) {
    const hint = 'Give only one of: a session, --channel with --peer, --all, --acknowledge, --unacknowledge.';
    throw new BadInput('bad-usage', 'These ask for different things.', hint);
  }
  const link = acknowledge ?? unacknowledge;
  if (link !== undefined) return (await import('./route-acknowledge.ts')).run(app, link, acknowledge !== undefined);
  if (session !== undefined) return (await import('./route-session.ts')).run(app, session);
  return all ? (await import('./route-all.ts')).run(app) : simulate(app, options);
}
