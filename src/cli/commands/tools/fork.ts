import { forkSession } from '../../../control/fork.ts';
import { findTurn } from '../../../inspect/context/source.ts';
import { resolveSession } from '../../../inspect/sessions/resolve.ts';
import { forkLines } from '../../../view/fork.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

export async function run(app: App, name: string, directory: string, { turn }: { turn?: string }): Promise<Report> {
  const installation = await app.installation();
  const session = await resolveSession(installation, name);
  const upTo = turn === undefined ? undefined : await findTurn(installation, session, turn);
  const job = { onProgress: app.output.progress('copying') };
  const fork = await forkSession(installation, { session, upTo }, directory, job);
  return { json: fork, lines: () => forkLines(fork) };
}
