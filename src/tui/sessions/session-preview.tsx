import { Box } from 'ink';
import { type ReactElement, useMemo } from 'react';
import { withDividersInPlace } from '../../inspect/history/dividers.ts';
import { readHistory } from '../../inspect/history/history.ts';
import { marksFrom } from '../../inspect/history/marks.ts';
import { historyRows } from '../../inspect/history/rows.ts';
import { withChannels } from '../../inspect/routes/channel.ts';
import { t } from '../../model/language.ts';
import type { Session } from '../../model/session.ts';
import { transcriptOf } from '../../storage/installation.ts';
import { briefLines } from '../../view/findings.ts';
import { itemLines, markLines } from '../../view/history.ts';
import { atMost } from '../../view/layout.ts';
import { faint } from '../../view/line.ts';
import { sessionLabel } from '../../view/people.ts';
import { Lines } from '../components/lines.tsx';
import { Rule } from '../components/panel.tsx';
import { Pending } from '../components/pending.tsx';
import { useFates } from '../history/use-fates.ts';
import { useLoad } from '../hooks/use-load.ts';
import { useAlarmsOf, useInstallation, useTitleOf, useTranscriptVersion } from '../hooks/use-stores.ts';
import { usePane } from '../shell/contexts.ts';

const MOST_MESSAGES = 20;
const LEAST_ROWS = 6;
/** With about this many rows to itself, it shows two of each message. */
const ROOMY = 12;

/** Under the list, where no other pane is in sight: what is wrong with the selection, and its last messages. */
export function SessionPreview({ session }: { session: Session }): ReactElement {
  const [installation, { width, rows }] = [useInstallation(), usePane()];
  const { config, profile } = installation;
  const title = useTitleOf(session);
  const [worst] = useAlarmsOf()(session);
  const loaded = useLoad({
    of: [session.key, session.store],
    version: [useTranscriptVersion()],
    work: ({ signal }) => readHistory(transcriptOf(installation, session), profile, MOST_MESSAGES, { signal }),
  });
  const rowsEach = rows - installation.sessions.length > ROOMY + LEAST_ROWS ? 2 : 1;
  const fates = useFates(session);
  const said = useMemo(() => {
    const marksAt = marksFrom(fates);
    const style = { width, unfolded: false, mostChars: 2 * width, sessionKey: session.key };
    if (!loaded.value) return undefined;
    const { items, dividers } = withDividersInPlace(loaded.value.items, profile.pruning);
    return historyRows(items).flatMap(({ item, results }, index, all) => [
      ...itemLines(
        withChannels(item, session, config.settings),
        { ...style, divider: dividers.get(item) },
        results,
      ).slice(0, rowsEach),
      ...atMost(markLines(marksAt(item, all[index + 1]?.item), width), 2, width),
    ]);
  }, [loaded.value, width, rowsEach, session, config, profile, fates]);
  return (
    <Box flexDirection="column" flexGrow={1} flexBasis={LEAST_ROWS} flexShrink={0}>
      <Rule title={sessionLabel(session.key, title)} />
      {worst && <Lines lines={atMost(briefLines(worst, width), 2, width)} />}
      {said ? (
        <Lines
          lines={said.length > 0 ? said.slice(-rows) : [[faint(t`No messages yet.`)]]}
          flexShrink={1}
          justifyContent="flex-end"
        />
      ) : (
        <Pending {...loaded} />
      )}
    </Box>
  );
}
