import { once } from 'node:events';
import { expect, test, vi } from 'vitest';
import { textOf } from '../../src/model/message.ts';
import { readJson, stateWith, storeFile } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

const MAIN = 'agent:main:main';

/** A model that starts each reply at once, and finishes it when the test says so. */
function heldModel() {
  const model = { asked: [], finish: () => {} };
  model.script = async ({ messages, onText, signal }) => {
    model.asked.push(textOf(messages.at(-1).content));
    onText('Thinking about');
    await Promise.race([new Promise((finish) => Object.assign(model, { finish })), once(signal, 'abort')]);
    signal.throwIfAborted();
    return { content: [{ type: 'text', text: `Answer ${model.asked.length}.` }], usage: { input: 10, output: 2 } };
  };
  return model;
}

async function chatting(config = {}, rows = {}) {
  const model = heldModel();
  const state = stateWith({ messages: { queue: { debounceMs: 0 } }, ...config }, rows);
  return { model, state, app: await launch(state, { script: model.script }) };
}

test('the first message creates the main session, its reply streams in, and the queue fills and drains', async () => {
  const { app, model } = await chatting();
  await app.press('i', '你好', '^j', '\u001b[200~pasted\r\nlines\u001b[201~', 'enter');
  await app.sees(/Thinking about▍/);
  expect(model.asked).toEqual([expect.stringMatching(/^\[.+ UTC\] 你好\npasted\nlines$/)]);
  await app.press('second', 'enter', 'third', 'enter', 'esc', '4');
  await app.sees(/running[\s\S]*Waiting +2 messages[\s\S]*second[\s\S]*third/);
  model.finish();
  await vi.waitFor(() => expect(model.asked).toHaveLength(2), { timeout: 30_000 });
  model.finish();
  await app.sees(/0 running · 0 messages waiting/);
  await app.press('2');
  await app.sees(/Answer 1\.[\s\S]*second[\s\S]*third[\s\S]*Answer 2\./);
});

test('slash commands complete, earlier messages come back with ↑, and a draft outlives Esc', async () => {
  const { app } = await chatting();
  expect(await app.press('i', '/qu')).toMatch(/> \/queue/);
  await app.press('tab', ' fo', 'tab', 'enter');
  await app.sees(/followup/);
  expect(await app.press('up')).toContain('› /queue followup');
  expect(await app.press('down', 'unsent', 'esc', 'i')).toContain('› unsent');
});

test('quitting during a turn asks first, and ^k aborts the turn', async () => {
  const { app } = await chatting();
  await app.press('i', 'hello', 'enter');
  await app.sees(/Thinking about/);
  expect(await app.press('esc', 'q')).toContain('Quit while a turn is running?');
  await app.press('n');
  expect(app.exited).toBe(false);
  await app.press('^k', 'y');
  await app.sees(/■ aborted/);
});

test('requirePermission asks, and a refusal names its setting and keeps the text', async () => {
  const sendPolicy = { requirePermission: true, allowedTargets: ['main'] };
  const rows = { [MAIN]: { updatedAt: Date.now() }, 'agent:main:cron:nightly': { updatedAt: 1 } };
  const { app, model } = await chatting({ session: { sendPolicy } }, rows);
  expect(await app.press('i', 'hello', 'enter')).toContain('requirePermission');
  await app.press('n', 'esc', '1', 'j');
  expect(await app.press('i', 'to the job', 'enter')).toMatch(/allowedTargets[\s\S]*› to the job/);
  expect(model.asked).toEqual([]);
});

test('a question keeps its target', async () => {
  const { app, state } = await chatting({}, { [MAIN]: { updatedAt: 2 }, 'agent:main:dm:ann': { updatedAt: 1 } });

  expect(await app.press('X')).toContain(`Reset ${MAIN}?`);
  expect(await app.wheel(1, 5)).toMatch(/> +dm:ann/);
  await app.press('y');
  const store = readJson(storeFile(state));
  expect(store[MAIN].sessionId).not.toBe('session-0');
  expect(store['agent:main:dm:ann'].sessionId).toBe('session-1');
});

test('spawn and end from the palette', async () => {
  const { app } = await chatting({}, { [MAIN]: { updatedAt: 1 } });
  await app.run('spawn');
  expect(await app.press('group', 'enter', 'triage', 'enter', 'enter', 'y')).toMatch(
    /> +└ local:group:triage .*no turns/,
  );
  await app.run('end');
  expect(await app.press('y')).toMatch(/> +└ local:group:triage .*ended/);
});

test('with no model, a send says how to configure one', async () => {
  const app = await launch(stateWith());
  expect(await app.press('i', 'hello', 'enter')).toMatch(/No model is configured[\s\S]*ANTHROPIC_API_KEY/);
});
