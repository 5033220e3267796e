import path from 'node:path';

const REPLACEMENT = path.join(import.meta.dirname, 'src/tui/terminal/ink-text.ts');

/** An esbuild plugin that gives Ink quicker ways to measure and split text. The replacement says why. */
export const inkText = {
  name: 'ink-text',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^(string-width|@alcalzone\/ansi-tokenize)$/ }, ({ importer }) =>
      /node_modules[\\/](ink|widest-line)[\\/]/.test(importer) ? { path: REPLACEMENT } : undefined,
    ),
};
