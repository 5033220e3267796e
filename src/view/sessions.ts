import { contextRatio, type SessionRow } from '../inspect/sessions/summary.ts';
import { sumOf } from '../model/numbers.ts';
import type { SessionState } from '../model/session.ts';
import { roughDuration } from '../model/time.ts';
import { startsAfreshEachRun } from '../rules/lifecycle.ts';
import { channelTag, gauge, percent, shortKey } from './format.ts';
import { clip, table } from './layout.ts';
import { faint, type Line, line, span, type Tone } from './line.ts';

const TITLE_WIDTH = 24;
const LEAST_ERROR_WIDTH = 20;
const MOST_INDENTS = 4;

export interface SessionColumn {
  title: string;
  width: number;
  align?: 'right';
  cell(row: SessionRow, now: number, width: number): Line;
}

/** JSON has the states' own names. On screen, `active` would be taken for `running`. */
export const STATE_WORDS: Record<SessionState, readonly [word: string, tone: Tone]> = {
  running: ['running', 'accent'],
  active: ['idle', 'good'],
  created: ['no turns', 'plain'],
  dormant: ['dormant', 'faint'],
  terminated: ['ended', 'faint'],
};

/** The title first, since people are known by name. A main session is nobody's, so there the key leads. */
export function sessionName({ key, title }: SessionRow, depth = 0): Line {
  // Eight digits tell UUIDs apart.
  const short = shortKey(key).replace(/\b([0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g, '$1…');
  const indent = depth > 0 && faint(`${'  '.repeat(Math.min(depth, MOST_INDENTS) - 1)}└ `);
  if (!title || short.endsWith(title)) return line(indent, short);
  if (!short.includes(':')) return line(indent, short, ' ', clip([faint(title)], TITLE_WIDTH));
  return line(indent, clip(line(title), TITLE_WIDTH), faint(` ${short}`));
}

function contextCell(row: SessionRow, _now: number, width: number): Line {
  const ratio = contextRatio(row);
  if (ratio === undefined) return line(faint('–'));
  return line(width > 5 && line(gauge(ratio, width - 5), ' '), percent(ratio).padStart(4));
}

function resetCell({ reset, kind }: SessionRow, now: number): Line {
  if (startsAfreshEachRun(kind)) return line(faint('each run'));
  if (reset.stale) return line(faint('next msg'));
  return reset.nextAt === undefined ? line(faint('never')) : line(`in ${roughDuration(reset.nextAt - now)}`);
}

function stateCell({ state, waiting, lastError }: SessionRow): Line {
  if (waiting > 0) return line(span(`${Math.min(waiting, 99)} queued`, 'warn'));
  return line(lastError !== undefined && state !== 'running' ? span('✗ failed', 'bad') : span(...STATE_WORDS[state]));
}

const errorText = (error: string): Line => line(span(error.replace(/\s+/g, ' '), 'bad'));

const ageCell = ({ updatedAt }: SessionRow, now: number): Line =>
  line(updatedAt === null ? '–' : roughDuration(now - updatedAt));

/** The columns after the name that fit in `room`, each with a space before it. */
export function sessionColumns(room: number): SessionColumn[] {
  const meter = room < 30 ? { title: 'FULL', width: 4 } : { title: 'CONTEXT', width: room < 52 ? 11 : 15 };
  const columns: (SessionColumn | false)[] = [
    room >= 48 && { title: 'KIND', width: 5, cell: ({ kind }) => line(faint(kind)) },
    room >= 33 && { title: 'VIA', width: 5, cell: ({ channels }) => line(channels.map(channelTag).join('+')) },
    room >= 73 && { title: 'MODEL', width: 20, cell: ({ model }) => line(faint(model ?? '–')) },
    room >= 20 && { ...meter, cell: contextCell },
    room >= 15 && { title: 'STATE', width: 9, cell: stateCell },
    room >= 42 && { title: 'RESETS', width: 8, cell: resetCell },
    room >= 5 && { title: 'AGE', width: 4, align: 'right', cell: ageCell },
  ];
  return columns.filter((column) => column !== false);
}

/** What a failing session shows in place of the columns before its age. */
export function failureColumns(room: number, error: string): SessionColumn[] {
  const columns = sessionColumns(room);
  const width = sumOf(columns.slice(0, -1), (column) => column.width + 1) - 1;
  return width < LEAST_ERROR_WIDTH
    ? columns
    : [{ title: '', width, cell: () => errorText(`✗ ${error}`) }, ...columns.slice(-1)];
}

/** For the command line, with whole keys that can be copied. */
export function sessionTable(rows: readonly SessionRow[], now: number, width: number): Line[] {
  const columns = sessionColumns(width < 120 ? 48 : 52);
  const named = ({ key, title }: SessionRow): Line => line(key, title && !key.endsWith(title) && faint(` ${title}`));
  const [heading = [], ...lines] = table(
    [{ title: 'SESSION', shrinks: true }, ...columns],
    rows.map((row) => [named(row), ...columns.map((column) => column.cell(row, now, column.width))]),
    width,
  );
  // A pipe gets one line for each session.
  const withError = (drawn: Line, error: string | undefined): Line[] => {
    if (error === undefined) return [drawn];
    return width === Infinity
      ? [line(drawn, '  ', errorText(error))]
      : [drawn, clip(line(faint('  └ '), errorText(error)), width)];
  };
  return [heading, ...lines.flatMap((drawn, index) => withError(drawn, rows[index]?.lastError))];
}
