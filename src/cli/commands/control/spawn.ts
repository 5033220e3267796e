import { t } from '../../../model/language.ts';
import type { SpawnKind } from '../../../rules/spawn.ts';
import { chosenAgent } from '../../../storage/installation.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';
import { messageText } from './input.ts';
import { reportWrite, targetNamed } from './write.ts';

interface Options {
  kind: SpawnKind;
  name: string;
  parent?: string;
}

export async function run(app: App, given: string | undefined, { kind, name, ...options }: Options): Promise<Report> {
  const task = given === undefined ? undefined : await messageText(app, given);
  const parent = options.parent === undefined ? undefined : await targetNamed(app, options.parent, { mayCreate: true });
  const agentId = parent?.agentId ?? chosenAgent(await app.installation());
  return reportWrite(app, t`Spawn the ${kind} session "${name}"`, {
    action: 'spawn',
    agentId,
    kind,
    name,
    parent,
    task,
  });
}
