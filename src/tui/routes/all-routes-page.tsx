import { type ReactElement, useMemo, useState } from 'react';
import type { Config } from '../../config/config.ts';
import { type Overlay, parseOverlay } from '../../config/overlay.ts';
import { suggestedChanges } from '../../inspect/routes/suggestions.ts';
import { assertAccepted, mapRoutes, snippetOf } from '../../inspect/routes/what-if.ts';
import { t } from '../../model/language.ts';
import { counted } from '../../view/format.ts';
import { wrap } from '../../view/layout.ts';
import { type Line, textLines } from '../../view/line.ts';
import { diagramOf } from '../../view/routes/diagram.ts';
import { changeLines, changeSummary } from '../../view/routes/what-if.ts';
import { Lines, Paragraph } from '../components/lines.tsx';
import { Panel, Rule } from '../components/panel.tsx';
import { Pending } from '../components/pending.tsx';
import { ScrollList } from '../components/scroll-list.tsx';
import { useScrollList } from '../components/use-scroll-list.ts';
import { useLoad } from '../hooks/use-load.ts';
import { useInstallation, useStore } from '../hooks/use-stores.ts';
import { useActions } from '../keys/use-actions.ts';
import { type Shell, usePane, useShell } from '../shell/contexts.ts';
import type { KeyGroup } from '../shell/definitions.ts';
import type { Page } from '../shell/use-navigation.ts';
import { simulatorPage } from './simulator-page.tsx';

const MOST_FAN_ROWS = 50;

interface Supposing {
  shell: Shell;
  config: Config;
  overlays: Overlay[];
  setOverlays(overlays: Overlay[]): void;
}

/** Asks for one more change, and gives all of them. A second one to the same setting replaces the first. */
export async function askForChange(shell: Shell, overlays: Overlay[], advised: Overlay[] = []): Promise<Overlay[]> {
  const { installation } = shell.catalog;
  const { config } = installation;
  const choices = suggestedChanges({ ...installation, config: config.with(overlays) }, advised);
  const suggestions = [...choices.keys()].map((value) => ({ value }));
  const suggest = (text: string): typeof suggestions => suggestions.filter(({ value }) => value.includes(text.trim()));
  const typed = await shell.prompt({ label: t`what if`, help: 'SETTING=VALUE', suggest, picks: true });
  if (!typed?.trim()) return overlays;
  const added = choices.get(typed) ?? [parseOverlay(typed)];
  const all = [...new Map([...overlays, ...added].map((change) => [change.path.join('.'), change])).values()];
  assertAccepted(config.with(all));
  return all;
}

const whyNoChange = ({ overlays }: Supposing): string | undefined =>
  overlays.length > 0 ? undefined : t`Make a what-if change with e first.`;

export const ALL_ROUTES_KEYS: KeyGroup<Supposing> = {
  title: t`All routes`,
  actions: [
    {
      id: 'what-if',
      keys: ['e'],
      label: t`Add a what-if change`,
      hint: t`what if`,
      run: ({ shell, overlays, setOverlays }) => askForChange(shell, overlays).then(setOverlays),
    },
    {
      id: 'copy',
      keys: ['c'],
      label: t`Copy the changes as config`,
      hint: t`copy`,
      disabledReason: whyNoChange,
      run: ({ shell, overlays }) => shell.copy(snippetOf(overlays), t`the config snippet`),
    },
    {
      id: 'undo',
      keys: ['backspace'],
      label: t`Take back the last change`,
      hint: t`undo`,
      disabledReason: whyNoChange,
      run: ({ overlays, setOverlays }) => setOverlays(overlays.slice(0, -1)),
    },
    {
      id: 'simulate',
      keys: ['t'],
      label: t`Try a channel and peer under these changes`,
      hint: t`try`,
      run: ({ shell, config }) => shell.open(simulatorPage(config)),
    },
  ],
};

/** Every known sender's route, or with what-if changes, the sessions that would split or merge. */
function AllRoutesPage({ initial }: { initial: Overlay[] }): ReactElement {
  const [shell, installation, { width }] = [useShell(), useInstallation(), usePane()];
  const [examination, progress] = [
    useStore(shell.monitor, (one) => one.examination),
    useStore(shell.monitor, (one) => one.progress),
  ];
  const [overlays, setOverlays] = useState(initial);
  const before = installation.config;
  const after = useMemo(() => (overlays.length > 0 ? before.with(overlays) : before), [before, overlays]);
  const loaded = useLoad<{ summary: string; blocks: ((width: number) => Line[])[] }>({
    of: [after],
    version: [installation],
    work:
      examination &&
      (async ({ signal }) => {
        const map = await mapRoutes(installation, examination.sessionSenders, { before, after }, signal);
        if (before !== after)
          return { summary: changeSummary(map), blocks: map.changes.map((one) => (room) => changeLines(one, room)) };
        const blocks = diagramOf(map.routes, after).map((fan) => (room: number) => fan(room, MOST_FAN_ROWS));
        return { summary: t`${counted(map.routes.length, 'known sender')}. A dotted wire is inferred.`, blocks };
      }),
  });
  const list = useScrollList({
    items: loaded.value?.blocks ?? [],
    style: 'none',
    lines: (block, room) => block(room),
    of: after,
  });
  useActions(ALL_ROUTES_KEYS.actions, { shell, config: after, overlays, setOverlays });

  return (
    <Panel subtitle={[before !== after && t`WHAT-IF, never saved`]}>
      {before !== after && <Lines lines={textLines(snippetOf(overlays), 'code').flatMap((one) => wrap(one, width))} />}
      {loaded.value ? (
        <>
          <Paragraph text={loaded.value.summary} tone={before === after ? 'faint' : 'plain'} />
          <Rule />
          <ScrollList list={list} />
        </>
      ) : (
        <Pending {...(examination ? loaded : { isLoading: progress !== undefined, progress })} />
      )}
    </Panel>
  );
}

export const allRoutesPage = (overlays: Overlay[] = []): Page => ({
  title: ALL_ROUTES_KEYS.title,
  element: <AllRoutesPage initial={overlays} />,
  isGeneral: true,
});
