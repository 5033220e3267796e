import { MINUTE } from '../../src/model/time.ts';
import { stateWith } from './state.ts';

export const KEY = 'agent:main:main';
export const START = Date.UTC(2026, 2, 16, 9);
export const MODEL = { provider: 'anthropic', model: 'claude-sonnet-4-6', api: 'anthropic-messages' };

export const minute = (count) => START + count * MINUTE;
export const iso = (time) => new Date(time).toISOString();

const text = (value) => [{ type: 'text', text: value }];

export const user = (value, fields = {}) => ({ role: 'user', content: text(value), ...fields });

export const reply = (value, fields = {}) => ({
  role: 'assistant',
  content: text(value),
  stopReason: 'stop',
  ...MODEL,
  ...fields,
});

/** A tool call and its result. */
export const toolRound = (id, name, input, output, fields = {}) => [
  reply('', { content: [{ type: 'toolCall', id, name, arguments: input }], stopReason: 'toolUse', ...fields }),
  { role: 'toolResult', toolCallId: id, toolName: name, content: text(output), timestamp: fields.timestamp },
];

/** 20,000 characters in which every line is different. */
export const logOf = (name) =>
  Array.from({ length: 500 }, (_, row) => `${`${name} line ${row}`.padEnd(39, '.')}\n`).join('');

/** Two long results, and then three replies that protect nothing but themselves. It ends 9 seconds after START. */
export const TWO_LOGS = [
  user('Compare the logs'),
  ...toolRound('call1', 'read', { path: 'api.log' }, logOf('api')),
  ...toolRound('call2', 'exec', { command: 'cat db.log' }, logOf('db')),
  reply('They differ.'),
  user('How?'),
  reply('In length.'),
  user('Thanks'),
  reply('Welcome.', { usage: { input: 10, cacheRead: 11_990, output: 2 } }),
];

/** One session with a window of 25,000 tokens, which TWO_LOGS fills to 40%. */
export const sessionWith = (entries, config = {}, row = {}) =>
  stateWith(config, {
    [KEY]: { updatedAt: START, model: MODEL.model, modelProvider: 'anthropic', contextTokens: 25_000, entries, ...row },
  });
