import type { ReactElement } from 'react';
import { groupedBy } from '../../model/collections.ts';
import { chatName, type Fate } from '../../model/fate.ts';
import { t } from '../../model/language.ts';
import { havingWords } from '../../model/words.ts';
import { line } from '../../view/line.ts';
import { fateRows } from '../../view/trace.ts';
import { Lines } from '../components/lines.tsx';
import { Rule } from '../components/panel.tsx';
import { useAccount } from '../hooks/use-stores.ts';
import { usePane } from '../shell/contexts.ts';

const MOST_PEOPLE = 3;

/** The latest message of each person who fits the filter, wrote in the last day, and has no session. */
export function Sessionless({ words }: { words: string }): ReactElement | undefined {
  const { width } = usePane();
  const fates =
    useAccount()?.fates.filter(({ sessionKey, outcome }) => sessionKey === undefined || outcome === 'refused') ?? [];
  const fitting = havingWords(fates, words, (fate) => [chatName(fate), fate.name, fate.room].join(' '));
  const latest = [...groupedBy(fitting, chatName).values()].map((own) => own.at(-1) as Fate).slice(-MOST_PEOPLE);
  if (latest.length === 0) return undefined;
  const rows = fateRows(latest);
  return (
    <>
      <Rule title={line(t`Wrote, and reached no session`)} />
      <Lines lines={latest.flatMap((fate) => rows(fate, width))} />
    </>
  );
}
