import { Box, type DOMElement, useWindowSize } from 'ink';
import { type ReactElement, type ReactNode, useLayoutEffect, useMemo, useRef } from 'react';
import { wrap } from '../view/layout.ts';
import { Lines } from './components/lines.tsx';
import { PermissionQuestions } from './control/permission-questions.tsx';
import { Dialogs, useDialogs } from './dialogs/dialogs.tsx';
import { useStore } from './hooks/use-stores.ts';
import { PANES } from './registry.ts';
import { Background } from './shell/background.tsx';
import { Columns } from './shell/columns.tsx';
import { PaneContext, SelectionContext, ShellContext } from './shell/contexts.ts';
import { Footer } from './shell/footer.tsx';
import { Header } from './shell/header.tsx';
import { Tabs } from './shell/tabs.tsx';
import { useNavigation } from './shell/use-navigation.ts';
import { useNotice } from './shell/use-notice.ts';
import { useShellCommands } from './shell/use-shell-commands.ts';
import type { Stores } from './stores/stores.ts';
import { Pacer } from './terminal/pacer.ts';

const MOST_NOTICE_ROWS = 4;

/** The whole screen. It owns the focus, the selection, the dialogs and the notice, and hands out the stores. */
export function Tui({ stores, banner }: { stores: Stores; banner?: ReactNode }): ReactElement {
  const { columns, rows } = useWindowSize();
  const installation = useStore(stores.catalog, (catalog) => catalog.installation);
  const [navigation, navigationCommands] = useNavigation(installation, stores.firstSession);
  const [dialogs, dialogCommands] = useDialogs();
  const [notice, noticeCommands] = useNotice();
  const shell = useShellCommands(stores, navigationCommands, dialogCommands, noticeCommands);
  const screen = useMemo(
    () => ({ id: '', title: '', left: 0, width: columns, isFramed: false, rows, isFocused: true }),
    [columns, rows],
  );

  const box = useRef<DOMElement>(null);
  useLayoutEffect(() => (box.current ? new Pacer(stores.loads).pace(box.current) : undefined), [stores]);

  return (
    <ShellContext value={shell}>
      <SelectionContext value={navigation.selection}>
        <PaneContext value={screen}>
          <Background navigation={navigation} />
          <PermissionQuestions />
          <Box
            ref={box}
            flexDirection="column"
            justifyContent="flex-end"
            width={columns}
            height={rows}
            overflowY="hidden"
          >
            {banner}
            <Header />
            <Tabs panes={PANES} current={navigation.paneId} page={navigation.pages.at(-1)?.title} />
            <Columns panes={PANES} navigation={navigation} />
            {notice && <Lines lines={wrap([notice], columns).slice(0, MOST_NOTICE_ROWS)} />}
            {dialogs.length > 0 ? <Dialogs dialogs={dialogs} /> : <Footer />}
          </Box>
        </PaneContext>
      </SelectionContext>
    </ShellContext>
  );
}
