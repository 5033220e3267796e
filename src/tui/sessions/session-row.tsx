import { memo, type ReactElement } from 'react';
import { needsAttention } from '../../doctor/doctor.ts';
import { gistOfFinding } from '../../doctor/known-errors.ts';
import { sessionRow } from '../../inspect/sessions/summary.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { sumOf } from '../../model/numbers.ts';
import type { Session } from '../../model/session.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { severityMark } from '../../view/findings.ts';
import { fit } from '../../view/layout.ts';
import { faint, joined, type Line, line, span, textWidth, widthOf } from '../../view/line.ts';
import {
  BRIEF_COLUMNS_WIDTH,
  errorText,
  type SessionColumn,
  sessionColumns,
  sessionName,
} from '../../view/sessions.ts';
import { Lines } from '../components/lines.tsx';
import { ListRow } from '../components/scroll-list.tsx';
import { useActivity, useInstallation, useStore, useTitleOf } from '../hooks/use-stores.ts';
import { LIST_MARGIN } from '../shell/arrangement.ts';
import type { PaneFrame } from '../shell/contexts.ts';
import { usePane, useShell } from '../shell/contexts.ts';

const LEAST_ERROR_WIDTH = 12;
const OLD_ROW_GRAIN_MS = 15 * SECOND;

/** The time to draw a row at. One whose age counts in minutes moves on less often, and so is rendered less often. */
export function momentFor({ row }: Session, now: number): number {
  return now - (row.updatedAt ?? 0) < 2 * MINUTE ? now : now - (now % OLD_ROW_GRAIN_MS);
}

/** The name, then the columns. They are the same at every width, so growing hides none. A zoomed list has more. */
function cells(
  name: (width: number) => Line,
  { width, isZoomed }: PaneFrame,
  cell: (column: SessionColumn) => Line,
): Line {
  const room = width - LIST_MARGIN;
  const columns = sessionColumns(isZoomed ? Math.floor(room * 0.62) : Math.min(BRIEF_COLUMNS_WIDTH, room - 12));
  const left = room - sumOf(columns, (column) => column.width + 1);
  return line(
    fit(name(left), left),
    ...columns.map((column) => line(' ', fit(cell(column), column.width, column.align))),
  );
}

export const SessionHeading = memo(function SessionHeading(): ReactElement {
  const titles = cells(
    () => [faint(t`SESSION`)],
    usePane(),
    ({ title }) => [faint(title)],
  );
  return <Lines lines={[line(' '.repeat(LIST_MARGIN), titles)]} />;
});

interface RowProps {
  session: Session;
  depth?: number;
  severity?: Finding['severity'];
  now: number;
  isSelected: boolean;
  isMarked: boolean;
}

export const SessionListRow = memo(function SessionListRow(props: RowProps): ReactElement {
  const { session, depth, severity, now, isSelected, isMarked } = props;
  const row = sessionRow(useInstallation(), session, now, useActivity());
  const failure = useStore(useShell().monitor, (monitor) => {
    const finding = monitor.findingsFor(session).find((one) => one.error && needsAttention(one));
    return finding && [gistOfFinding(finding), finding.error].filter(Boolean).join(' · ');
  });
  const cell = (column: SessionColumn): Line => column.cell(row, now, column.width);
  const title = useTitleOf(session);
  const pane = usePane();
  // Beside other panes the overview says why. Otherwise the error takes the place of the key.
  function name(room: number): Line {
    const who = sessionName({ key: row.key, title }, depth, failure && title ? textWidth(title) : room);
    const tellsWhy = failure && !pane.isFramed && row.state !== 'running' && room - widthOf(who) >= LEAST_ERROR_WIDTH;
    return tellsWhy ? joined([who, errorText(failure)]) : sessionName({ key: row.key, title }, depth, room);
  }
  const text = cells(name, pane, cell);
  return (
    <ListRow
      line={line(severity ? severityMark(severity) : ' ', isMarked ? span('*', 'accent') : ' ', text)}
      style="row"
      isSelected={isSelected}
    />
  );
});
