import { contextRatio, type SessionRow } from '../inspect/sessions/summary.ts';
import { t } from '../model/language.ts';
import type { SessionState } from '../model/session.ts';
import { termFor } from '../model/terms.ts';
import { briefDuration } from '../model/time.ts';
import { peerOfKey } from '../rules/keys.ts';
import { startsAfreshEachRun } from '../rules/lifecycle.ts';
import { gauge, percent } from './format.ts';
import { clip, lastColumns, table } from './layout.ts';
import { faint, type Line, line, plainText, span, type Tone, widthOf } from './line.ts';
import { briefKey } from './people.ts';

const TITLE_WIDTH = 24;
const MOST_INDENTS = 4;
/** With less room, what is left of a key says nothing. */
const LEAST_KEY_WIDTH = 8;

/** The gauge, the state and the age. */
export const BRIEF_COLUMNS_WIDTH = 26;

export interface SessionColumn {
  title: string;
  width: number;
  align?: 'right';
  cell(row: SessionRow, now: number, width: number): Line;
}

/** JSON has the states' own names. On screen, `active` would be taken for `running`. */
export const STATE_WORDS: Record<SessionState, readonly [word: string, tone: Tone]> = {
  running: [t`running`, 'accent'],
  active: [t`idle`, 'good'],
  created: [t`no turns`, 'plain'],
  dormant: [t`dormant`, 'faint'],
  terminated: [t`ended`, 'faint'],
};

/** A chat's key keeps its end, which tells it from others. Of any other, the start says what it is, and the end is random. */
function keyWithin(key: string, width: number): string {
  const short = briefKey(key);
  if (peerOfKey(key) === undefined && short.endsWith('…')) return plainText(clip(line(short), width));
  return lastColumns(short, width);
}

/** The name first, since people are known by name. */
export function sessionName({ key, title }: Pick<SessionRow, 'key' | 'title'>, depth = 0, width = Infinity): Line {
  const short = briefKey(key);
  const indent = line(depth > 0 && faint(`${'  '.repeat(Math.min(depth, MOST_INDENTS) - 1)}└ `));
  if (!title || short.endsWith(title)) return line(indent, keyWithin(key, width - widthOf(indent)));
  const name = line(
    indent,
    clip(line(title), Math.max(TITLE_WIDTH, width === Infinity ? 0 : width - short.length - 1)),
  );
  const room = width - widthOf(name) - 1;
  const end = keyWithin(key, room).replace(/^…[^:]*:(?=.{4})/, '…');
  return line(name, room >= Math.min(LEAST_KEY_WIDTH, short.length) && faint(` ${end}`));
}

function contextCell(row: SessionRow, _now: number, width: number): Line {
  const ratio = contextRatio(row);
  if (ratio === undefined) return line(faint('–'));
  return line(width > 5 && line(gauge(ratio, width - 5), ' '), percent(ratio).padStart(4));
}

function resetCell({ reset, kind }: SessionRow, now: number): Line {
  if (startsAfreshEachRun(kind)) return line(faint(t`each run`));
  if (reset.stale) return line(faint(t`next msg`));
  return reset.nextAt === undefined ? line(faint(t`never`)) : line(t`in ${briefDuration(reset.nextAt - now)}`);
}

function stateCell({ state, waiting, lastError }: SessionRow): Line {
  if (waiting > 0) return line(span(t`${Math.min(waiting, 99)} queued`, 'warn'));
  return line(lastError !== undefined && state !== 'running' ? span(t`✗ failed`, 'bad') : span(...STATE_WORDS[state]));
}

export const errorText = (error: string): Line => line(span(error.replace(/\s+/g, ' '), 'bad'));

const ageCell = ({ updatedAt }: SessionRow, now: number): Line =>
  line(updatedAt === null ? '–' : briefDuration(now - updatedAt));

/** The columns after the name that fit in `room`, each with a space before it. */
export function sessionColumns(room: number): SessionColumn[] {
  const meter =
    room < BRIEF_COLUMNS_WIDTH ? { title: t`FULL`, width: 4 } : { title: t`CONTEXT`, width: room < 60 ? 10 : 15 };
  const columns: (SessionColumn | false)[] = [
    room >= 55 && { title: t`KIND`, width: 5, cell: ({ kind }) => line(faint(termFor(kind))) },
    room >= 46 && { title: t`VIA`, width: 10, cell: ({ channels }) => line(channels.join('+')) },
    room >= 81 && { title: t`MODEL`, width: 20, cell: ({ model }) => line(faint(model ?? '–')) },
    room >= 10 && { ...meter, cell: contextCell },
    room >= 20 && { title: t`STATE`, width: 9, cell: stateCell },
    room >= 35 && { title: t`RESETS`, width: 8, cell: resetCell },
    room >= 5 && { title: t`AGE`, width: 4, align: 'right', cell: ageCell },
  ];
  return columns.filter((column) => column !== false);
}

/** For the command line, with whole keys that can be copied. */
export function sessionTable(rows: readonly SessionRow[], now: number, width: number): Line[] {
  const columns = sessionColumns(width < 120 ? 55 : 60);
  const named = ({ key, title }: SessionRow): Line => line(key, title && !key.endsWith(title) && faint(` ${title}`));
  const [heading = [], ...lines] = table(
    [{ title: t`SESSION`, shrinks: true }, ...columns],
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
