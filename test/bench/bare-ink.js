// The reference for key to frame: Ink drawing ready-made rows, the next screen on each key. It is not even charged for output.
import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import { Box, render, Text } from 'ink';
import { createElement } from 'react';

const { screens, endOfFrame } = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));
const { columns } = process.stdout;
const stdout = Object.assign(new EventEmitter(), { columns, write: () => process.stdout.write(endOfFrame) });

function screenAt(index) {
  const rows = screens[index % screens.length].map((row, key) => createElement(Text, { key }, row || ' '));
  return createElement(Box, { flexDirection: 'column', width: columns }, rows);
}

let shown = 0;
const ink = render(screenAt(shown), { stdout, debug: true, patchConsole: false });
process.stdin.setRawMode(true).on('data', () => ink.rerender(screenAt(++shown)));
process.stdout.write('ready');
