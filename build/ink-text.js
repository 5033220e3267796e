import path from 'node:path';

export const MEASURING_LIBRARY = /^(string-width|@alcalzone\/ansi-tokenize)$/;

/** Gives Ink quicker ways to measure and split text, in the bundle and in the tests. The replacement says why. */
export const replacementFor = (importer) =>
  /node_modules[\\/](ink|widest-line)[\\/]/.test(importer)
    ? path.join(import.meta.dirname, '../src/tui/terminal/ink-text.ts')
    : undefined;

/** The same for esbuild. */
export const inkText = {
  name: 'ink-text',
  setup: ({ onResolve }) =>
    onResolve({ filter: MEASURING_LIBRARY }, ({ importer }) => ({ path: replacementFor(importer) })),
};
