import { type ReactElement, useMemo, useState } from 'react';
import { type Recommendation, recommend } from '../../inspect/replay/recommend.ts';
import type { ReplaySupposition } from '../../inspect/replay/simulation.ts';
import { t } from '../../model/language.ts';
import { chosenAgent } from '../../storage/installation.ts';
import { adviceLines, adviceSnippet } from '../../view/context/advice.ts';
import { Panel } from '../components/panel.tsx';
import { Pending } from '../components/pending.tsx';
import { ScrollText } from '../components/scroll-list.tsx';
import { askAndWrite } from '../control/write.ts';
import { useLoad } from '../hooks/use-load.ts';
import { useInstallation } from '../hooks/use-stores.ts';
import { useActions } from '../keys/use-actions.ts';
import { type Shell, usePane, useSelection, useShell } from '../shell/contexts.ts';
import type { KeyGroup } from '../shell/definitions.ts';
import type { Page } from '../shell/use-navigation.ts';

export const ADVICE_KEYS: KeyGroup<{ shell: Shell; recommendation?: Recommendation; rescope(): void }> = {
  title: t`Pruning advice`,
  actions: [
    {
      id: 'apply',
      keys: ['W'],
      label: t`Write the recommendation into the config, after showing the change`,
      hint: t`apply`,
      isDestructive: true,
      disabledReason: ({ recommendation }) =>
        recommendation?.changes.length ? undefined : t`There is nothing to apply.`,
      run: ({ shell, recommendation }) =>
        askAndWrite(shell, { action: 'configure', changes: recommendation?.changes ?? [] }, t`Change the config?`),
    },
    {
      id: 'copy',
      keys: ['c'],
      label: t`Copy the recommended config`,
      hint: t`copy`,
      disabledReason: ({ recommendation }) => (recommendation?.config ? undefined : t`No config is recommended.`),
      run: ({ shell, recommendation }) =>
        shell.copy((recommendation && adviceSnippet(recommendation)) ?? '', t`the recommended config`),
    },
    {
      id: 'scope',
      keys: ['a'],
      label: t`For all sessions, or for this one`,
      hint: t`one/all`,
      run: ({ rescope }) => rescope(),
    },
  ],
};

/** It reads whole transcripts, so it runs when it is opened or the config changes, and not at each append. */
function AdvicePage({ window }: Pick<ReplaySupposition, 'window'>): ReactElement {
  const [shell, installation, { session }, { width }] = [useShell(), useInstallation(), useSelection(), usePane()];
  const [isForOne, setForOne] = useState(false);
  const [only, { config }] = [isForOne ? session : undefined, installation];
  const loaded = useLoad({
    of: [only?.key, config],
    async work(job) {
      const served = await shell.controller.servedModels(only?.agentId ?? chosenAgent(installation));
      return recommend(installation, only ? [only] : installation.sessions, { config, window, served }, job);
    },
  });
  const advice = loaded.value;
  const lines = useMemo(() => advice && adviceLines(advice, t`W applies it`, width), [advice, width]);
  useActions(ADVICE_KEYS.actions, {
    shell,
    recommendation: advice?.recommendation,
    rescope: () => setForOne(!isForOne),
  });
  return (
    <Panel session={only} subtitle={[!only && t`all sessions`]}>
      {lines ? <ScrollText lines={lines} /> : <Pending {...loaded} />}
    </Panel>
  );
}

export const advicePage = (window: number | undefined): Page => ({
  title: ADVICE_KEYS.title,
  element: <AdvicePage window={window} />,
  isGeneral: true,
});
