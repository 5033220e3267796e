import { defineConfig } from 'vitest/config';
import { INK_TABLE_FILE, inkTableAsModule } from './ink-table.config.js';

export default defineConfig({
  plugins: [{ name: 'ink-table', transform: (code, id) => (INK_TABLE_FILE.test(id) ? inkTableAsModule(code) : null) }],
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    env: { TZ: 'UTC' },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    server: { deps: { inline: ['ink-table'] } },
  },
});
