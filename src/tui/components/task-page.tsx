import type { ReactElement } from 'react';
import { t } from '../../model/language.ts';
import type { Job } from '../../model/time.ts';
import { wrap } from '../../view/layout.ts';
import type { Line } from '../../view/line.ts';
import { useLoad } from '../hooks/use-load.ts';
import { usePane } from '../shell/contexts.ts';
import type { Page } from '../shell/use-navigation.ts';
import { Panel } from './panel.tsx';
import { Pending } from './pending.tsx';
import { ScrollText } from './scroll-list.tsx';

type Work = (job: Job) => Promise<Line[]>;

function TaskPage({ work, isCancellable }: { work: Work; isCancellable: boolean }): ReactElement {
  const [loaded, { width }] = [useLoad({ of: [work], work }), usePane()];
  return (
    <Panel subtitle={[loaded.isLoading && isCancellable ? t`esc cancels` : t`esc closes`]}>
      {loaded.value ? <ScrollText lines={loaded.value.flatMap((one) => wrap(one, width))} /> : <Pending {...loaded} />}
    </Panel>
  );
}

/** Shows long work's progress over the panes, and then what came of it. Closing the page aborts the job's signal. */
export const taskPage = (title: string, work: Work, { isCancellable = true } = {}): Page => ({
  title,
  element: <TaskPage work={work} isCancellable={isCancellable} />,
  isGeneral: true,
});
