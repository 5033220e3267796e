import { expect, test } from 'vitest';
import { parseSelector, parseWhere, selectSessions } from '../../src/inspect/sessions/selector.ts';
import { DAY } from '../../src/model/time.ts';
import { open, stateWith } from '../support/state.ts';

const NOW = 100 * DAY;
const session = (key, row) => ({ key: `agent:${key}`, agentId: key.split(':')[0], store: '', row });
const from = (id, label) => ({ origin: { provider: 'telegram', from: `telegram:${id}`, chatType: 'direct', label } });
const SESSIONS = {
  ann: session('main:direct:1', { ...from(1, 'Ann Chen'), updatedAt: NOW, totalTokens: 90, contextTokens: 100 }),
  anna: session('main:direct:2', {
    ...from(2, 'Anna'),
    updatedAt: NOW - 40 * DAY,
    totalTokens: 5,
    contextTokens: 100,
    status: 'failed',
  }),
  room: session('ops:slack:group:a', {}),
};
const EXAMINED = {
  findings: [
    { code: 'tool-loop', severity: 'warning', sessionKey: SESSIONS.room.key },
    { code: 'cannot-tell', severity: 'info', sessionKey: SESSIONS.ann.key },
  ],
  sessionSenders: [{ session: SESSIONS.room, senders: [{ id: 'U7', names: ['财务部 王芳'] }] }],
};

test.each([
  ['failed', ['anna']],
  ['flagged', ['room']],
  ['kind:group agent:OPS', ['room']],
  ['kind:group agent:main', []],
  ['from:ann', ['ann']],
  ['from:"ann chen"', ['ann']],
  ['from:telegram:2', ['anna']],
  ['from：王芳', ['room']],
  ['context>80', ['ann']],
  ['context<80%', ['anna']],
  ['idle>30d', ['anna']],
  ['idle<1h', ['ann']],
])('%s', async (where, names) => {
  const installation = { ...(await open(stateWith())), sessions: Object.values(SESSIONS) };
  expect(selectSessions(installation, parseWhere(where), NOW, EXAMINED)).toEqual(names.map((name) => SESSIONS[name]));
});

test.each(['', ' ', 'knid:group', 'kind:gruop', 'idle>30', 'context>lots', 'from:', 'failed:no', 'kind:group alice'])(
  '%j is bad usage',
  (where) => expect(() => parseWhere(where)).toThrow(expect.objectContaining({ exitCode: 2 })),
);

test('in a filter, what is no term is text', () => {
  expect(parseSelector('agent:main:direct idle>1d alice').words).toEqual(['agent:main:direct', 'alice']);
});
