import { memo, type ReactElement } from 'react';
import { needsAttention } from '../../doctor/doctor.ts';
import { sessionRow } from '../../inspect/sessions/summary.ts';
import type { Finding } from '../../model/finding.ts';
import type { Session } from '../../model/session.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { severityMark } from '../../view/findings.ts';
import { fit } from '../../view/layout.ts';
import { faint, type Line, line, span } from '../../view/line.ts';
import { failureColumns, type SessionColumn, sessionColumns, sessionName } from '../../view/sessions.ts';
import { Lines } from '../components/lines.tsx';
import { ListRow } from '../components/scroll-list.tsx';
import { useActivity, useInstallation, useStore } from '../hooks/use-stores.ts';
import { usePane, useShell } from '../shell/contexts.ts';

/** The cursor and the flag. */
const MARGIN = 4;
const OLD_ROW_GRAIN_MS = 15 * SECOND;

/** The time to draw a row at. One whose age counts in minutes moves on less often, and so is rendered less often. */
export function momentFor({ row }: Session, now: number): number {
  return now - (row.updatedAt ?? 0) < 2 * MINUTE ? now : now - (now % OLD_ROW_GRAIN_MS);
}

/** The name's width does not depend on the other columns: see `nameWidth`. Only a zoomed list gives it all that is left. */
function cells(
  name: Line,
  leastNameWidth: number,
  width: number,
  cell: (column: SessionColumn) => Line,
  error?: string,
): Line {
  const space = width - MARGIN - leastNameWidth;
  const columns = error === undefined ? sessionColumns(space) : failureColumns(space, error);
  const left = columns.reduce((room, column) => room - column.width - 1, width - MARGIN);
  return line(
    fit(fit(name, width >= 120 ? left : leastNameWidth), left),
    ...columns.map((column) => line(' ', fit(cell(column), column.width, column.align))),
  );
}

export const SessionHeading = memo(function SessionHeading({
  leastNameWidth,
}: {
  leastNameWidth: number;
}): ReactElement {
  const titles = cells([faint('SESSION')], leastNameWidth, usePane().width, ({ title }) => [faint(title)]);
  return <Lines lines={[line(' '.repeat(MARGIN), titles)]} />;
});

interface RowProps {
  session: Session;
  depth?: number;
  severity?: Finding['severity'];
  now: number;
  leastNameWidth: number;
  isSelected: boolean;
  isMarked: boolean;
}

export const SessionListRow = memo(function SessionListRow(props: RowProps): ReactElement {
  const { session, depth, severity, now, leastNameWidth, isSelected, isMarked } = props;
  const row = sessionRow(useInstallation(), session, now, useActivity());
  const failure = useStore(
    useShell().monitor,
    (monitor) => monitor.findingsFor(session).find((one) => one.error && needsAttention(one))?.error,
  );
  const cell = (column: SessionColumn): Line => column.cell(row, now, column.width);
  const error = row.state === 'running' ? undefined : failure;
  const text = cells(sessionName(row, depth), leastNameWidth, usePane().width, cell, error);
  return (
    <ListRow
      line={line(severity ? severityMark(severity) : ' ', isMarked ? span('*', 'accent') : ' ', text)}
      style="row"
      isSelected={isSelected}
    />
  );
});
