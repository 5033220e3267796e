import { type InstallationChoice, placeOfInstallation } from '../../inspect/status/installations.ts';
import { t } from '../../model/language.ts';
import type { Suggestion } from '../dialogs/types.ts';
import type { Action } from '../keys/keymap.ts';
import type { AppScope } from '../shell/definitions.ts';

async function switchInstallation({ shell, installation }: AppScope): Promise<void> {
  const here = placeOfInstallation(installation);
  const choices = shell.switcher?.choices() ?? [];
  const suggestionOf = ({ name, place, hasGateway }: InstallationChoice): Suggestion => ({
    value: name,
    detail: [place, hasGateway && t`gateway running`, place === here && t`on screen`].filter(Boolean).join(' · '),
  });
  const suggest = (typed: string): Suggestion[] =>
    choices
      .filter(({ name, place }) => `${name} ${place}`.toLowerCase().includes(typed.trim().toLowerCase()))
      .sort(
        (a, b) =>
          Number(b.name === typed) - Number(a.name === typed) || Number(a.place === here) - Number(b.place === here),
      )
      .map(suggestionOf);
  const name = await shell.prompt({ label: t`switch to`, picks: true, suggest });
  const choice = choices.find((one) => one.name === name);
  if (name && !choice) shell.notify(t`There is no installation "${name}".`, 'warn');
  if (!choice || choice.place === here) return;
  shell.notify(t`Opening ${choice.place}…`);
  await shell.loads.track(shell.switcher?.switchTo(choice) ?? Promise.resolve());
}

export const SWITCH_INSTALLATION: Action<AppScope> = {
  id: 'switch',
  keys: ['@'],
  label: t`Switch to another profile or gateway`,
  disabledReason: ({ shell }) => (shell.switcher ? undefined : t`The demo has no other.`),
  run: switchInstallation,
};
