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
  code: ['36', ''],
  selected: ['7', '7'],
  match: ['30;43', '7'],
  banner: ['1;30;43', '1;7'],
};

export function paletteFor(isTerminal: boolean, env: Readonly<Record<string, string | undefined>>): Palette {
  if (!isTerminal || env.TERM === 'dumb') return 'none';
  return env.NO_COLOR ? 'mono' : 'colour';
}

export function paint(spans: Line, palette: Palette): string {
  let painted = '';
  for (const { text, tone } of spans) {
    const codes = palette === 'none' ? '' : SGR[tone][palette === 'colour' ? 0 : 1];
    painted += codes && text ? `${codes.replace(/(\d+);?/g, '\u001b[$1m')}${text}\u001b[0m` : text;
  }
  return painted;
}
