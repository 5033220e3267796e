import { type ReactElement, useMemo } from 'react';
import { readMemoryText } from '../../inspect/memory/files.ts';
import { readMemory } from '../../inspect/memory/memory.ts';
import { t } from '../../model/language.ts';
import { rule, wrap } from '../../view/layout.ts';
import { line } from '../../view/line.ts';
import { memoryDetail, memoryEvidence, memoryTable, memoryText, noMemory } from '../../view/memory.ts';
import { firstSkipped } from '../../view/search.ts';
import { Lines, Paragraph } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { Pending } from '../components/pending.tsx';
import { ScrollList } from '../components/scroll-list.tsx';
import { textPage } from '../components/text-page.tsx';
import { GUTTER, useScrollList } from '../components/use-scroll-list.ts';
import { useLoad } from '../hooks/use-load.ts';
import { useInstallation } from '../hooks/use-stores.ts';
import type { Action } from '../keys/keymap.ts';
import { useActions } from '../keys/use-actions.ts';
import { usePane, useSelection, useShell } from '../shell/contexts.ts';
import type { AppScope, KeyGroup } from '../shell/definitions.ts';
import type { Page } from '../shell/use-navigation.ts';

/** A memory file's text, from `firstLine` on. */
export function memoryFilePage({ name, path }: { name: string; path: string }, firstLine = 1): Page {
  const text = readMemoryText(path);
  return { ...textPage(name, (width) => memoryText(text, firstLine, width)), isGeneral: true };
}

export const MEMORY_KEYS: KeyGroup<{ isOnDisk?: boolean; open(): unknown }> = {
  title: t`Memory`,
  actions: [
    {
      id: 'open',
      keys: ['enter'],
      label: t`Read the file`,
      hint: t`read`,
      disabledReason: ({ isOnDisk }) => (isOnDisk ? undefined : t`There is no such file on this machine.`),
      run: ({ open }) => open(),
    },
  ],
};

/** The workspace files of the selected session's agent, and whose prompts get the one under the cursor. */
function MemoryPage(): ReactElement {
  const [shell, installation, { session }, { width }] = [useShell(), useInstallation(), useSelection(), usePane()];
  const loaded = useLoad({
    of: [session?.agentId],
    version: [session?.key, installation.sessions.length, installation.config],
    work: ({ signal }) => readMemory(installation, session, signal),
  });
  const { files = [], skipped = [], workspaces = [] } = loaded.value ?? {};
  const [heading = [], ...rows] = useMemo(() => memoryTable(files, session, width - GUTTER), [files, session, width]);
  const list = useScrollList({
    items: files,
    style: 'row',
    lines: (_file, _room, index) => [rows[index] ?? []],
    keyOf: ({ path }) => path,
  });
  const file = list.selected;
  useActions(MEMORY_KEYS.actions, { isOnDisk: file?.isOnDisk, open: () => file && shell.open(memoryFilePage(file)) });

  if (!loaded.value)
    return (
      <Panel>
        <Pending {...loaded} />
      </Panel>
    );
  return (
    <Panel subtitle={workspaces.map(({ agentId }) => t`agent ${agentId}`)}>
      <Lines lines={firstSkipped(skipped).flatMap((one) => wrap(one, width))} />
      {file ? (
        <>
          <Lines lines={[line(' '.repeat(GUTTER), heading)]} />
          <ScrollList
            list={list}
            flexGrow={0}
            flexShrink={1000}
            flexBasis={files.length}
            minHeight={Math.min(files.length, 3)}
          />
          <Lines lines={[rule(width), ...memoryDetail(file, width)]} flexShrink={1} />
          <Paragraph text={memoryEvidence(loaded.value, installation.profile.memory)} tone="faint" />
        </>
      ) : (
        <Paragraph text={noMemory(loaded.value)} tone="faint" />
      )}
    </Panel>
  );
}

export const OPEN_MEMORY: Action<AppScope> = {
  id: 'memory',
  keys: ['m'],
  label: t`Memory and bootstrap files, and whose prompts get them`,
  disabledReason: ({ navigation }) =>
    navigation.pages.at(-1)?.title === MEMORY_KEYS.title ? t`It is open.` : undefined,
  run: ({ shell }) => shell.open({ title: MEMORY_KEYS.title, element: <MemoryPage />, isGeneral: true }),
};
