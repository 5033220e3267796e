import { BadInput } from '../../../model/errors.ts';
import type { ChatType } from '../../../model/session.ts';
import { route } from '../../../rules/routing.ts';
import { routeStepLines } from '../../../view/route-steps.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

interface Options {
  channel?: string;
  peer?: string;
  chatType: ChatType;
  account?: string;
  thread?: string;
  guild?: string;
  team?: string;
}

export async function run(app: App, options: Options): Promise<Report> {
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
  return { json: { ...found, steps }, lines: (width) => routeStepLines(found, config, width) };
}
