import { type ReactElement, useEffectEvent, useLayoutEffect, useState } from 'react';
import type { Config } from '../../config/config.ts';
import { admissionOf } from '../../inspect/routes/admission.ts';
import { ADDRESS_SYNTAX, parseAddress } from '../../inspect/routes/typed-address.ts';
import { t } from '../../model/language.ts';
import { isRefusal } from '../../rules/admission.ts';
import { route } from '../../rules/routing.ts';
import { routeStepLines } from '../../view/routes/steps.ts';
import { Lines, Paragraph } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { useLoad } from '../hooks/use-load.ts';
import { useInstallation, useSessionFinder } from '../hooks/use-stores.ts';
import type { Action } from '../keys/keymap.ts';
import { useActions } from '../keys/use-actions.ts';
import { usePane, useShell } from '../shell/contexts.ts';
import type { Page } from '../shell/use-navigation.ts';

const ACTIONS: readonly Action<() => unknown>[] = [
  { id: 'simulate', keys: ['t', 'enter'], label: t`Try another`, hint: t`try`, run: (edit) => edit() },
];

/** Each step from a typed address to its session key, redrawn with every letter. */
function SimulatorPage({ supposed }: { supposed?: Config }): ReactElement {
  const [shell, installation, sessionOf, { width }] = [useShell(), useInstallation(), useSessionFinder(), usePane()];
  const [typed, setTyped] = useState<string>();
  const edit = (): unknown =>
    shell.prompt({ label: t`message from`, initial: typed, help: 'telegram 123456789', onChange: setTyped });
  const onOpened = useEffectEvent(() => void (typed === undefined && edit()));
  useLayoutEffect(() => onOpened(), []);
  useActions(ACTIONS, edit);

  const [config, address] = [supposed ?? installation.config, parseAddress(typed ?? '')];
  const found = address && route(address, config.settings, installation.profile);
  const admission = useLoad({
    of: [],
    version: [typed, config],
    work: address && (() => admissionOf(installation, address, config)),
  }).value;
  const outcome =
    found?.sessionKey &&
    !isRefusal(admission) &&
    (sessionOf(found.sessionKey) ? t`That session exists.` : t`The first message would create that session.`);
  return (
    <Panel>
      {found ? (
        <Lines lines={routeStepLines(found, config, width, admission)} />
      ) : (
        <Paragraph text={t`Type ${ADDRESS_SYNTAX}`} tone="faint" />
      )}
      {outcome && <Paragraph text={`    ${outcome}`} tone="faint" />}
    </Panel>
  );
}

export const simulatorPage = (supposed?: Config): Page => ({
  title: t`Where would it land?`,
  element: <SimulatorPage supposed={supposed} />,
  isGeneral: true,
});
