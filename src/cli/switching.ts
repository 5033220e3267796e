import { Writable } from 'node:stream';
import { environmentForAnother, type InstallationChoice } from '../inspect/installations.ts';
import { App } from './app.ts';

/** Of the first one's flags, only those that are about the operator carry over to another installation. */
export function appFor({ flags, terminal }: App, { stateDir, gatewayUrl, isFirst }: InstallationChoice): App {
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
