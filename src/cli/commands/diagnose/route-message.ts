import { admissionOf } from '../../../inspect/routes/admission.ts';
import { BadInput } from '../../../model/errors.ts';
import { t } from '../../../model/language.ts';
import { chatOfRow } from '../../../model/outbox.ts';
import type { ChatType } from '../../../model/session.ts';
import { routeApart } from '../../../rules/twins.ts';
import { findingLines } from '../../../view/findings.ts';
import { routeStepLines } from '../../../view/routes/steps.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

export interface MessageOptions {
  channel?: string;
  peer?: string;
  chatType: ChatType;
  account?: string;
  thread?: string;
  guild?: string;
  team?: string;
}

export async function run(app: App, options: MessageOptions): Promise<Report> {
  const { channel, peer, chatType, account, thread, guild, team } = options;
  if (channel === undefined || peer === undefined) {
    throw new BadInput('bad-usage', t`A route needs --channel and --peer.`, t`Or name a session, or pass --all.`);
  }
  const installation = await app.installation();
  const { config, profile, inputs } = installation;
  const address = {
    channel,
    peerId: peer,
    chatType,
    accountId: account,
    threadId: thread,
    guildId: guild,
    teamId: team,
  };
  const found = await routeApart(address, config.settings, profile, (key) =>
    chatOfRow(inputs.all.find((one) => one.key === key)?.row ?? {}),
  );
  const steps = found.steps.map((step) => ({ ...step, ...(step.setting && config.locate(step.setting)) }));
  const problems = config.problems.filter(({ severity }) => severity === 'error');
  const admission = await admissionOf(installation, address);
  return {
    json: { agentId: found.agentId, sessionKey: found.sessionKey, admission, steps, problems },
    lines(width) {
      app.output.remark(problems.flatMap((problem) => findingLines(problem, width)));
      return routeStepLines(found, config, width, admission);
    },
  };
}
