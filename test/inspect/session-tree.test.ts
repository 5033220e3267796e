import { expect, test } from 'vitest';
import { namesOf, titleOf } from '../../src/inspect/sessions/summary.ts';
import { sessionTree } from '../../src/inspect/sessions/tree.ts';

const session = (key, row = {}) => ({ key, agentId: 'main', store: '', row });

function outline(...sessions) {
  const tree = sessionTree(sessions);
  return tree.sessions.map((one) => '>'.repeat(tree.depths.get(one) ?? 0) + one.key);
}

test('a family stands where its newest member does, with each child under its parent', () => {
  const [grandchild, child] = [session('c', { spawnedBy: 'b' }), session('b', { spawnedBy: 'a' })];
  const orphan = session('o', { spawnedBy: 'gone' });
  expect(outline(grandchild, session('x'), session('a'), orphan, child)).toEqual(['a', '>b', '>>c', 'x', 'o']);
});

test('rows that name each other as parents are all listed', () => {
  const rows = [session('a', { spawnedBy: 'b' }), session('b', { spawnedBy: 'a' }), session('s', { spawnedBy: 's' })];
  expect(outline(...rows)).toEqual(['b', '>a', 's']);
});

test('a cron job is one row, even when only its runs are left', () => {
  const keys = ['cron:a:run:2', 'cron:a', 'cron:b:run:9', 'cron:a:run:1', 'cron:b:run:8'];
  expect(outline(...keys.map((key) => session(`agent:main:${key}`)))).toEqual([
    'agent:main:cron:a',
    'agent:main:cron:b:run:9',
  ]);
});

test.each([
  ['direct:1', { label: '小红 王 (@xiaohong) id:555000111' }, ['小红 王'], '小红 王'],
  ['direct:2', { label: 'erin.w user id:987' }, ['erin.w'], 'erin.w'],
  ['telegram:group:-1:topic:42', { label: 'Forum id:-1 topic:42' }, [], 'Forum'],
  ['direct:3', { label: 'clawscope', provider: 'webchat' }, [], undefined],
])('%s is named after who writes there', (key, origin, names, title) => {
  const one = session(`agent:main:${key}`, {
    origin: {
      provider: 'telegram',
      from: 'telegram:1',
      chatType: key.includes('group') ? 'group' : 'direct',
      ...origin,
    },
  });
  expect([namesOf(one), titleOf(one)]).toEqual([names, title]);
});
