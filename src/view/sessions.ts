import { contextRatio, type SessionRow, type SessionSummary } from '../inspect/summary.ts';
import type { SessionState } from '../model/session.ts';
import { roughDuration } from '../model/time.ts';
import { channelTag, gauge, percent, shortKey } from './format.ts';
import { table } from './layout.ts';
import { faint, type Line, line, span, type Tone } from './line.ts';

export interface SessionColumn {
  title: string;
  width: number;
  align?: 'right';
  /** The narrowest list that has room for it. */
  from: number;
  cell(row: SessionRow, now: number, width: number): Line;
}

const STATE_TONES: Record<SessionState, Tone> = {
  running: 'accent',
  active: 'good',
  created: 'plain',
  dormant: 'faint',
  terminated: 'faint',
};

export function sessionName({ key, label }: SessionSummary): Line {
  // Eight digits tell UUIDs apart, and leave room for the label.
  const name = shortKey(key).replace(/\b([0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g, '$1…');
  return line(name, label && !name.endsWith(label) ? faint(` ${label}`) : undefined);
}

function contextCell(row: SessionRow, _now: number, width: number): Line {
  const ratio = contextRatio(row);
  return ratio === undefined ? line(faint('–')) : line(gauge(ratio, width - 5), ` ${percent(ratio).padStart(4)}`);
}

function resetCell({ reset, kind }: SessionRow, now: number): Line {
  if (kind === 'cron') return line(faint('each run'));
  if (reset.stale) return line(faint('next msg'));
  return reset.nextAt === undefined ? line(faint('never')) : line(`in ${roughDuration(reset.nextAt - now)}`);
}

/** The columns after the name, for a list of this width. */
export function sessionColumns(listWidth: number): SessionColumn[] {
  const columns: SessionColumn[] = [
    { title: 'KIND', width: 5, from: 70, cell: ({ kind }) => line(faint(kind)) },
    { title: 'VIA', width: 5, from: 52, cell: ({ channels }) => line(channels.map(channelTag).join('+')) },
    { title: 'CONTEXT', width: listWidth < 70 ? 9 : listWidth < 100 ? 11 : 15, from: 30, cell: contextCell },
    {
      title: 'STATE',
      width: listWidth < 70 ? 7 : 10,
      from: 40,
      cell: ({ state, waiting }) =>
        line(
          span(listWidth < 70 && state === 'terminated' ? 'ended' : state, STATE_TONES[state]),
          waiting > 0 && listWidth >= 70 && span(`+${waiting}`, 'warn'),
        ),
    },
    { title: 'RESETS', width: 8, from: 70, cell: resetCell },
    {
      title: 'AGE',
      width: 4,
      from: 0,
      align: 'right',
      cell: ({ updatedAt }, now) => line(updatedAt === null ? '–' : roughDuration(now - updatedAt)),
    },
  ];
  return columns.filter(({ from }) => listWidth >= from);
}

/** For the command line, with whole keys that can be copied. */
export function sessionTable(rows: readonly SessionRow[], now: number, width: number): Line[] {
  const columns = sessionColumns(Math.max(70, width - 20));
  const named = ({ key, label }: SessionRow): Line => line(key, label ? faint(` ${label}`) : undefined);
  return table(
    [{ title: 'SESSION', shrinks: true }, ...columns],
    rows.map((row) => [named(row), ...columns.map((column) => column.cell(row, now, column.width))]),
    width,
  );
}
