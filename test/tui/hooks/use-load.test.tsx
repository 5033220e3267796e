import { Text } from 'ink';
import { render } from 'ink-testing-library';
import { expect, onTestFinished, test, vi } from 'vitest';
import { useLoad } from '../../../src/tui/hooks/use-load.ts';
import { ShellContext } from '../../../src/tui/shell/contexts.ts';
import { Loads } from '../../../src/tui/stores/loads.ts';

/** Loads that end when the test says, whether or not they were cancelled. */
function loading() {
  const [shell, loads, latest] = [{ loads: new Loads() }, [], {}];
  function Loader({ of, version }) {
    const work = ({ signal }) => new Promise((finish) => loads.push({ signal, finish }));
    const loaded = Object.assign(latest, useLoad({ of: [of], version: [version], work }));
    return <Text>{`${loaded.value} ${loaded.isLoading}`}</Text>;
  }
  const tree = (of, version) => (
    <ShellContext value={shell}>
      <Loader of={of} version={version} />
    </ShellContext>
  );
  const ink = render(tree('a', 1));
  onTestFinished(ink.unmount);
  async function finish(index, value) {
    loads[index].finish(value);
    for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
    return ink.lastFrame();
  }
  return {
    loads,
    latest,
    finish,
    shows: (text) => vi.waitFor(() => expect(ink.lastFrame()).toBe(text)),
    ask: (...inputs) => ink.rerender(tree(...inputs)),
  };
}

test('the result of a load for something else is not accepted', async () => {
  const { loads, ask, finish } = loading();
  ask('b', 1);
  expect(loads.map(({ signal }) => signal.aborted)).toEqual([true, false]);
  expect(await finish(1, 'B')).toBe('B false');
  expect(await finish(0, 'A')).toBe('B false');
  expect(loads).toHaveLength(2);
});

test('the result of a load that the operator stopped is not accepted', async () => {
  const { latest, finish, shows } = loading();
  latest.cancel();
  await shows('undefined false');
  expect(await finish(0, 'A')).toBe('undefined false');
});

test('new versions wait for the load under way, share one more, and keep the old value on screen', async () => {
  const { loads, ask, finish } = loading();
  ask('a', 2);
  ask('a', 3);
  expect(await finish(0, 'first')).toBe('first true');
  expect(await finish(1, 'latest')).toBe('latest false');
  expect(loads).toHaveLength(2);
});
