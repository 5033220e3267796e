import type { Line, Tone } from './line.ts';

/** `mono` keeps weight and inversion, as NO_COLOR asks. `none` is for pipes. */
export type Palette = 'colour' | 'mono' | 'none';

const SGR: Record<Tone, readonly [colour: string, mono: string]> = {
  plain: ['', ''],
  strong: ['1', '1'],
  faint: ['2', '2'],
  italic: ['3', '3'],
  accent: ['36', ''],
  good: ['32', ''],
  warn: ['33', '1'],
  bad: ['31', '1'],
  person: ['35', '1'],
  // Of middling brightness, to be read on a dark and on a light background.
  pink: ['38;5;170', '1'],
  blue: ['38;5;33', '1'],
  orange: ['38;5;166', '1'],
  violet: ['38;5;99', '1'],
  rose: ['38;5;168', '1'],
  gold: ['38;5;136', '1'],
  steel: ['38;5;67', '1'],
  focus: ['1;36', '1'],
  code: ['36', ''],
  selected: ['7', '7'],
  match: ['30;43', '7'],
  banner: ['1;30;43', '1;7'],
};

export function paletteFor(isTerminal: boolean, env: Readonly<Record<string, string | undefined>>): Palette {
  if (!isTerminal || env.TERM === 'dumb') return 'none';
  return env.NO_COLOR ? 'mono' : 'colour';
}

const ENDS: Record<string, number> = { 1: 22, 2: 22, 3: 23, 7: 27, 43: 49 };
const END_OF_COLOUR = 39;

const sequences = (codes: (string | number)[]): string => codes.map((code) => `\u001b[${code}m`).join('');

/** For each tone, in each palette, what starts it and what ends it. */
const PAINTS = new Map(
  Object.entries(SGR).map(([tone, palettes]) => [
    tone,
    palettes.map((joined) => {
      const codes = joined.match(/38;5;\d+|\d+/g) ?? [];
      return [sequences(codes), sequences(codes.map((code) => ENDS[code] ?? END_OF_COLOUR).reverse())] as const;
    }),
  ]),
);

/** The codes are those that Ink would write itself, which spares it reading the line a second time. */
export function paint(spans: Line, palette: Palette): string {
  let [painted, started, end] = ['', '', ''];
  for (const { text, tone } of spans) {
    if (text === '') continue;
    const [start = '', itsEnd = ''] =
      palette === 'none' ? [] : (PAINTS.get(tone)?.[palette === 'colour' ? 0 : 1] ?? []);
    painted += start === started ? text : end + start + text;
    [started, end] = [start, itsEnd];
  }
  return painted + end;
}
