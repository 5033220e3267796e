import { type ReactElement, useMemo } from 'react';
import { explainDay } from '../../inspect/usage/causes.ts';
import { t } from '../../model/language.ts';
import { causeLines } from '../../view/usage-causes.ts';
import { Panel } from '../components/panel.tsx';
import { Pending } from '../components/pending.tsx';
import { ScrollText } from '../components/scroll-list.tsx';
import { useLoad } from '../hooks/use-load.ts';
import { useInstallation, useNow, useTitles } from '../hooks/use-stores.ts';
import { usePane } from '../shell/contexts.ts';
import type { Page } from '../shell/use-navigation.ts';

function CausesPage({ day }: { day: string }): ReactElement {
  const [installation, now, { width }] = [useInstallation(), useNow(), usePane()];
  const loaded = useLoad({ of: [day], work: (job) => explainDay(installation, day, now, job) });
  const titles = useTitles();
  const lines = useMemo(() => loaded.value && causeLines(loaded.value, titles, width), [loaded.value, titles, width]);
  return <Panel subtitle={[day]}>{lines ? <ScrollText lines={lines} /> : <Pending {...loaded} />}</Panel>;
}

export const causesPage = (day: string): Page => ({
  title: t`What moved the cost`,
  element: <CausesPage day={day} />,
  isGeneral: true,
});
