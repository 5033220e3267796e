// npm run picture: runs the demo in a terminal, and writes four of its screens to docs/screen.svg, which shows them in turn.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inTerminal } from '../support/terminal.js';

const ROOT = path.resolve(import.meta.dirname, '../..');
const SIZE = { columns: 124, rows: 32 };
const CELL = { width: 8.4, height: 18 };
const MARGIN = 10;
const SECONDS_EACH = 4;
const [PAPER, INK] = ['#14161b', '#d7dae0'];
const COLOURS = [PAPER, '#f07178', '#98c379', '#e5c07b', '#61afef', '#c678dd', '#56b6c2', INK];

/** One of the eight, or of the terminal's cube of 216. */
const colourOf = (index) =>
  COLOURS[index] ??
  `rgb(${[36, 6, 1].map((unit) => Math.floor((index - 16) / unit) % 6).map((level) => level && 55 + 40 * level)})`;

function styleOf(cell) {
  const colours = [
    cell.isFgDefault() ? INK : colourOf(cell.getFgColor()),
    cell.isBgDefault() ? PAPER : COLOURS[cell.getBgColor()],
  ];
  const [ink, paper] = cell.isInverse() ? colours.reverse() : colours;
  return {
    paper,
    attributes: `fill="${ink}"${cell.isBold() ? ' font-weight="bold"' : ''}${cell.isDim() ? ' opacity=".55"' : ''}`,
  };
}

/** Neighbouring cells of one style. */
function runsOf(row) {
  const runs = [];
  for (let column = 0; column < SIZE.columns; column++) {
    const cell = row.getCell(column);
    const [style, last] = [styleOf(cell), runs.at(-1)];
    if (last?.attributes !== style.attributes || last.paper !== style.paper)
      runs.push({ ...style, column, width: 0, text: '' });
    runs.at(-1).width++;
    runs.at(-1).text += cell.getWidth() === 0 ? '' : cell.getChars() || ' ';
  }
  return runs;
}

const x = (column) => Number((MARGIN + column * CELL.width).toFixed(1));

/** Each run is stretched to its cells, so that the columns line up in any font. */
function runSvg({ paper, attributes, column, width, text }, row) {
  const y = MARGIN + row * CELL.height;
  const length = x(width) - MARGIN;
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  const box = `<rect x="${x(column)}" y="${y}" width="${length.toFixed(1)}" height="${CELL.height}" fill="${paper}"/>`;
  const words = `<text x="${x(column)}" y="${y + 14}" textLength="${length.toFixed(1)}" ${attributes}>${escaped}</text>`;
  return (paper === PAPER ? '' : box) + (text.trim() && words);
}

/** The keys that lead to each screen, and how it is known. */
const SCENES = [
  ['', /unanswered[\s\S]*blocked the bot/],
  ['p', /Pruning would cut/],
  ['1/alice\r5', /messages in context[\s\S]*none\s[\s\S]*shared/],
  ['2X', /Reset .*\?[\s\S]*y yes/],
];

const terminal = inTerminal([path.join(ROOT, 'bin/clawscope.js'), 'demo'], { ...SIZE, env: { LANG: 'C.UTF-8' } });
const screens = [];
for (const [keys, expected] of SCENES) {
  terminal.child.write(keys);
  await terminal.sees(expected);
  await sleep(300);
  const { active } = terminal.emulator.buffer;
  const rows = Array.from({ length: SIZE.rows }, (_, row) =>
    runsOf(active.getLine(row))
      .map((run) => runSvg(run, row))
      .join(''),
  );
  screens.push(rows.join('\n'));
}

// Where nothing is animated, the first screen stays.
const period = SECONDS_EACH * screens.length;
const style = `g { opacity: 0; animation: turn ${period}s step-end infinite } g:first-of-type { opacity: 1 }
@keyframes turn { 0% { opacity: 1 } ${100 / screens.length}%, 100% { opacity: 0 } }
@media (prefers-reduced-motion) { g { animation: none } }`;
const [width, height] = [x(SIZE.columns) + MARGIN, SIZE.rows * CELL.height + 2 * MARGIN];
fs.writeFileSync(
  path.join(ROOT, 'docs/screen.svg'),
  `<svg xmlns="http://www.w3.org/2000/svg" xml:space="preserve" viewBox="0 0 ${width} ${height}" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14">
<title>Four screens of the clawscope demo</title>
<style>${style}</style>
<rect width="${width}" height="${height}" rx="6" fill="${PAPER}"/>
${screens.map((screen, at) => `<g style="animation-delay: ${at * SECONDS_EACH}s">\n${screen}\n</g>`).join('\n')}
</svg>\n`,
);
terminal.child.write('nq');
await terminal.exited;
