import { configSnippet } from '../config/spellings.ts';
import type { SettingChange } from '../model/cure.ts';
import { BadInput, Refusal } from '../model/errors.ts';
import type { Installation } from '../storage/installation.ts';

const snippetOf = ({ path, value }: SettingChange): string =>
  value === null ? `// remove ${path.join('.')}` : configSnippet(path, value);

export const byHandOnly = (changes: readonly SettingChange[]): Refusal =>
  new Refusal(
    'needs-gateway',
    "OpenClaw's config is changed only through its gateway, and none is running.",
    `Start the gateway and ask again, or put this in the config yourself:\n${changes.map(snippetOf).join('\n')}`,
  );

/** Throws if the release would reject the config with these changes. */
export function assertValidChanges({ config }: Installation, changes: readonly SettingChange[]): void {
  const known = new Set(config.problems.map(({ message }) => message));
  const fault = config
    .with(changes)
    .problems.find(({ severity, message }) => severity === 'error' && !known.has(message));
  if (fault) throw new BadInput(fault.code, `The config is not changed. ${fault.message}`, fault.fix);
}
