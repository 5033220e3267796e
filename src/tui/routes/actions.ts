import { acknowledgeLink } from '../../control/acknowledge.ts';
import { isAboutRouting } from '../../doctor/routing-findings.ts';
import { senderList } from '../../inspect/routes/senders.ts';
import type { SessionRoutes } from '../../inspect/routes/session-routes.ts';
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
  const effect = `The link "${link.name}" stays quiet until its members change. The config is not touched.`;
  if (acknowledged && !(await shell.confirm(`Are ${senderList(link.senders)} one person?`, { points: [effect] })))
    return;
  await shell.loads.track(
    acknowledgeLink(shell.catalog.installation, link.name, { acknowledged, readOnly: shell.readOnly }),
  );
  shell.notify(acknowledged ? `Acknowledged "${link.name}".` : `"${link.name}" is checked again.`, 'good');
  await shell.loads.track(shell.monitor.refresh());
}

async function whatIf({ shell, routes }: Routing): Promise<void> {
  const overlays = await askForChange(shell, [], routes?.advice?.changes);
  if (overlays.length > 0) shell.open(allRoutesPage(overlays));
}

function whyNoAcknowledging({ routes, shell }: Routing): string | undefined {
  if (shell.readOnly) return 'Nothing is written under --read-only.';
  return routes?.link ? undefined : 'No link joins senders here.';
}

export const ROUTES_ACTIONS: readonly Action<Routing>[] = [
  cureAction('Part the people who share this session', ({ shell, routes }) =>
    shell.monitor.findings.filter((finding) => finding.sessionKey === routes?.sessionKey && isAboutRouting(finding)),
  ),
  {
    id: 'copy-fix',
    keys: ['c'],
    label: 'Copy the config snippet that parts these senders',
    hint: 'copy',
    disabledReason: ({ routes }) => (routes?.advice?.snippet ? undefined : 'No config change is needed here.'),
    run: ({ shell, routes }) => shell.copy(routes?.advice?.snippet ?? '', 'the config snippet'),
  },
  {
    id: 'acknowledge',
    keys: ['x'],
    label: 'Dismiss the warning: the linked senders are one person. Or take that back',
    hint: 'same person',
    isDestructive: true,
    disabledReason: whyNoAcknowledging,
    run: toggleAcknowledged,
  },
  { id: 'what-if', keys: ['e'], label: 'What if the config were different', hint: 'what if', run: whatIf },
  {
    id: 'simulate',
    keys: ['t'],
    label: 'Try a channel and peer',
    hint: 'try',
    run: ({ shell }) => shell.open(simulatorPage()),
  },
  {
    id: 'all-routes',
    keys: ['a'],
    label: "Every known sender's route",
    hint: 'all',
    run: ({ shell }) => shell.open(allRoutesPage()),
  },
  {
    id: 'open',
    keys: ['enter'],
    label: 'Open this turn in the history',
    disabledReason: ({ routes }) => (routes?.turns.length ? undefined : 'There is no turn.'),
    run: ({ shell, entryId }) => shell.showInHistory({ entryId }),
  },
];
