import type { Command } from 'commander';
import { redact } from '../../../model/secrets.ts';
import { closeInstallation, openInstallation } from '../../../storage/installation.ts';
import { shortKey } from '../../../view/format.ts';
import { App } from '../../app.ts';
import { type Expected, expectedAfter } from '../../completion/expected.ts';
import { forBash, wordsOf } from '../../completion/words.ts';

/** Only local stores are read: a key press should not wait for a gateway. */
async function keysIn(app: App, options: Expected['options']): Promise<string[]> {
  const { stateDir, profile, dev, config, agent } = options as App['flags'];
  const named = new App({ stateDir, profile, dev, config, agent }, app.terminal).installationOptions();
  const installation = await openInstallation({ ...named, scope: 'outlines' });
  closeInstallation(installation);
  return installation.sessions.map(({ key }) => key);
}

const isPrintable = (word: string): boolean => !/\p{Cc}/u.test(word) && redact(word) === word;

/** Prints what could finish `line`. bash also names the `tail` that it will replace. */
export async function run(
  app: App,
  line: string,
  tail: string | undefined,
  _options: object,
  command: Command,
): Promise<undefined> {
  const [typed = '', ...before] = wordsOf(line).slice(1).reverse();
  const { words, takesSession, options } = expectedAfter(command.parent ?? command, before.reverse(), typed);
  const keys = takesSession ? await keysIn(app, options).catch(() => []) : [];
  const fitting = (all: string[]): string[] => all.filter((word) => word.startsWith(typed));
  // Commands come before sessions, and whole keys before keys as lists shorten them.
  const found = [words, keys, keys.map(shortKey)].map(fitting).find((some) => some.length > 0) ?? [];
  const candidates = [...new Set(found)].filter(isPrintable);
  await app.output.raw(candidates.map((one) => `${tail === undefined ? one : forBash(one, line, tail)}\n`).join(''));
}
