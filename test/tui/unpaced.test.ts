import { expect, test, vi } from 'vitest';
import { eventually, MAIN, stored } from '../engine/support.ts';
import { stateWith } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

vi.mock('../../src/tui/terminal/pacer.ts', () => ({
  Pacer: class {
    pace() {}
  },
}));

test('without the pacer, lists scroll and questions are answered as with it', async () => {
  const entries = Array.from({ length: 60 }, (_, at) => ({
    role: at % 2 ? 'assistant' : 'user',
    content: `message ${at}.`,
  }));
  const state = stateWith({}, { [MAIN]: { entries } });
  const app = await launch(state);
  await app.press('2');
  await app.sees(/message 45\.[\s\S]*message 59\./);
  await app.press('g');
  await app.sees(/message 0\./);
  await app.press('X');
  await app.sees(/y yes/);
  await app.press('y');
  await eventually(() => expect(stored(state).archives()).toHaveLength(1));
});
