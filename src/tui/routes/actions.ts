import { acknowledgeLink } from '../../control/acknowledge.ts';
import { isAboutRouting } from '../../doctor/routing-findings.ts';
import { senderList } from '../../inspect/routes/senders.ts';
import type { SessionRoutes } from '../../inspect/routes/session-routes.ts';
import { t } from '../../model/language.ts';
import { cureAction } from '../control/cure.ts';
import type { Action } from '../keys/keymap.ts';
import type { Shell } from '../shell/contexts.ts';
import { allRoutesPage, askForChange } from './all-routes-page.tsx';
import { simulatorPage } from './simulator-page.tsx';

interface Routing {
  shell: Shell;
  routes?: SessionRoutes;
  /** Of the turn under the cursor. */
  entryId?: string;
}

async function toggleAcknowledged({ shell, routes }: Routing): Promise<void> {
  const link = routes?.link;
  if (!link) return;
  const acknowledged = link.verdict !== 'acknowledged';
  const effect = t`The link "${link.name}" stays quiet until its members change. The config is not touched.`;
  if (acknowledged && !(await shell.confirm(t`Are ${senderList(link.senders)} one person?`, { points: [effect] })))
    return;
  await shell.loads.track(
    acknowledgeLink(shell.catalog.installation, link.name, { acknowledged, readOnly: shell.readOnly }),
  );
  shell.notify(acknowledged ? t`Acknowledged "${link.name}".` : t`"${link.name}" is checked again.`, 'good');
  await shell.loads.track(shell.monitor.refresh());
}

async function whatIf({ shell, routes }: Routing): Promise<void> {
  const overlays = await askForChange(shell, [], routes?.advice?.changes);
  if (overlays.length > 0) shell.open(allRoutesPage(overlays));
}

function whyNoAcknowledging({ routes, shell }: Routing): string | undefined {
  if (shell.readOnly) return t`Nothing is written under --read-only.`;
  return routes?.link ? undefined : t`No link joins senders here.`;
}

export const ROUTES_ACTIONS: readonly Action<Routing>[] = [
  cureAction(t`Part the people who share this session`, ({ shell, routes }) =>
    shell.monitor.findings.filter((finding) => finding.sessionKey === routes?.sessionKey && isAboutRouting(finding)),
  ),
  {
    id: 'copy-fix',
    keys: ['c'],
    label: t`Copy the config snippet that parts these senders`,
    hint: t`copy`,
    disabledReason: ({ routes }) => (routes?.advice?.snippet ? undefined : t`No config change is needed here.`),
    run: ({ shell, routes }) => shell.copy(routes?.advice?.snippet ?? '', t`the config snippet`),
  },
  {
    id: 'acknowledge',
    keys: ['x'],
    label: t`Dismiss the warning: the linked senders are one person. Or take that back`,
    hint: t`same person`,
    isDestructive: true,
    disabledReason: whyNoAcknowledging,
    run: toggleAcknowledged,
  },
  { id: 'what-if', keys: ['e'], label: t`What if the config were different`, hint: t`what if`, run: whatIf },
  {
    id: 'simulate',
    keys: ['t'],
    label: t`Try a channel and peer`,
    hint: t`try`,
    run: ({ shell }) => shell.open(simulatorPage()),
  },
  {
    id: 'all-routes',
    keys: ['a'],
    label: t`Every known sender's route`,
    hint: t`all`,
    run: ({ shell }) => shell.open(allRoutesPage()),
  },
  {
    id: 'open',
    keys: ['enter'],
    label: t`Open this turn in the history`,
    disabledReason: ({ routes }) => (routes?.turns.length ? undefined : t`There is no turn.`),
    run: ({ shell, entryId }) => shell.showInHistory({ entryId }),
  },
];
