import type { ReactElement } from 'react';
import { replay } from '../../inspect/replay/replay.ts';
import type { Session } from '../../model/session.ts';
import { chosenAgent } from '../../storage/installation.ts';
import { replayParts } from '../../view/context/replay.ts';
import { Lines } from '../components/lines.tsx';
import { Pending } from '../components/pending.tsx';
import { ScrollBox } from '../components/scroll-box.tsx';
import { SmallTable } from '../components/small-table.tsx';
import { useLoad } from '../hooks/use-load.ts';
import { useInstallation } from '../hooks/use-stores.ts';
import { usePane, useShell } from '../shell/contexts.ts';
import type { WhatIf } from './use-what-if.ts';

/** The table's rules take this many more columns than those of the command line. */
const RULES_WIDTH = 10;

/** A replay reads whole transcripts, so it runs when it is opened or the policy changes, and not at each append. */
export function ReplaySection({ only, whatIf: { config, window } }: { only?: Session; whatIf: WhatIf }): ReactElement {
  const [installation, { width }, { controller }] = [useInstallation(), usePane(), useShell()];
  const loaded = useLoad({
    of: [only?.key, config, window],
    async work(job) {
      const served = await controller.servedModels(only?.agentId ?? chosenAgent(installation));
      return replay(installation, only ? [only] : installation.sessions, { config, window, served }, job);
    },
  });
  if (!loaded.value) return <Pending {...loaded} />;
  const { above, table, below } = replayParts(loaded.value, width, width - RULES_WIDTH);
  return (
    <ScrollBox>
      <Lines lines={above} />
      {table && <SmallTable {...table} />}
      <Lines lines={below} />
    </ScrollBox>
  );
}
