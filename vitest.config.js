import { defineConfig } from 'vitest/config';
import { INK_TABLE_FILE, inkTableAsModule } from './build/ink-table.js';

import { MEASURING_LIBRARY, replacementFor } from './build/ink-text.js';

export default defineConfig({
  plugins: [
    { name: 'ink-table', transform: (code, id) => (INK_TABLE_FILE.test(id) ? inkTableAsModule(code) : null) },
    {
      name: 'ink-text',
      enforce: 'pre',
      resolveId: (id, importer) => (MEASURING_LIBRARY.test(id) ? replacementFor(importer) : null),
    },
  ],
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    env: { TZ: 'UTC' },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    server: { deps: { inline: [/node_modules[\\/](ink|ink-table|ink-testing-library|widest-line)[\\/]/] } },
  },
});
