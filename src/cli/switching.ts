import { Writable } from 'node:stream';
import {
  environmentForAnother,
  type InstallationChoice,
  installationChoices,
} from '../inspect/status/installations.ts';
import type { Installation } from '../storage/installation.ts';
import type { Installations } from '../tui/switcher/stage.ts';
import { App } from './app.ts';

/** Of the first one's flags, only those that are about the operator carry over to another installation. */
function appFor({ flags, terminal }: App, { stateDir, gatewayUrl, isFirst }: InstallationChoice): App {
  // A remark would land in the middle of the screen.
  const stderr = new Writable({ write: (_text, _encoding, done) => done() }) as NodeJS.WriteStream;
  const { stdin, stdout } = terminal;
  if (isFirst) return new App(flags, { stdin, stdout, stderr, env: terminal.env });
  const { readOnly, at } = flags;
  return new App(
    { readOnly, at, stateDir, gateway: gatewayUrl, reads: gatewayUrl === undefined ? 'files' : 'gateway' },
    { stdin, stdout, stderr, env: environmentForAnother(terminal.env) },
  );
}

/** What the terminal UI can switch between, starting from the installation that the command line named. */
export const installationsAround = (first: App, installation: Installation): Installations => ({
  choices: () => installationChoices(installation),
  async open(choice) {
    const app = appFor(first, choice);
    return { catalog: await app.catalog(), controller: await app.controller(), close: () => app.close() };
  },
});
