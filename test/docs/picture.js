// npm run picture: runs the demo in a terminal, and writes what is on its screen to docs/screen.svg.
import fs from 'node:fs';
import path from 'node:path';
import { inTerminal } from '../support/terminal.js';

const ROOT = path.resolve(import.meta.dirname, '../..');
const SIZE = { columns: 132, rows: 25 };
const CELL = { width: 8.4, height: 18 };
const MARGIN = 10;
const [PAPER, INK] = ['#14161b', '#d7dae0'];
const COLOURS = [PAPER, '#f07178', '#98c379', '#e5c07b', '#61afef', '#c678dd', '#56b6c2', INK];

function styleOf(cell) {
  const colours = [
    cell.isFgDefault() ? INK : COLOURS[cell.getFgColor()],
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

const terminal = inTerminal([path.join(ROOT, 'bin/clawscope.js'), 'demo'], { ...SIZE, env: { LANG: 'C.UTF-8' } });
await terminal.sees(/Routes !1/);
terminal.child.write('   ');
await terminal.sees(/messages in context[\s\S]*none shared/);
const { active } = terminal.emulator.buffer;
const rows = Array.from({ length: SIZE.rows }, (_, row) =>
  runsOf(active.getLine(row))
    .map((run) => runSvg(run, row))
    .join(''),
);
const [width, height] = [x(SIZE.columns) + MARGIN, SIZE.rows * CELL.height + 2 * MARGIN];
fs.writeFileSync(
  path.join(ROOT, 'docs/screen.svg'),
  `<svg xmlns="http://www.w3.org/2000/svg" xml:space="preserve" viewBox="0 0 ${width} ${height}" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14">
<title>The Routes pane of the clawscope demo</title>
<rect width="${width}" height="${height}" rx="6" fill="${PAPER}"/>
${rows.join('\n')}
</svg>\n`,
);
terminal.child.write('q');
await terminal.exited;
