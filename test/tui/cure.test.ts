import { expect, test } from 'vitest';
import { MAIN } from '../engine/support.ts';
import { controlOn } from '../support/control.ts';
import { fieldCase } from '../support/field-cases.ts';
import { fingerprint, readJson, stateWith, storeFile } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

const turn = (words) => [
  { role: 'user', content: words },
  { role: 'assistant', content: `Re: ${words}`, stopReason: 'stop' },
];

test('r rewinds to the picked turn, u takes that back, and the Log pane has both', async () => {
  const app = await launch(stateWith({}, { [MAIN]: { entries: ['first', 'second'].flatMap(turn) } }));
  expect(await app.press('2', 'g', 'r')).toMatch(/Rewind agent:main:main[\s\S]*2 messages in 1 turn: "second"/);
  const rewound = await app.press('y');
  expect([rewound.includes('Re: first'), rewound.includes('second')]).toEqual([true, false]);
  expect(rewound).toContain('─ Rewound: 2 messages left the conversation');
  expect(await app.press('u')).toContain('Nothing was said since.');
  await app.press('y');
  await app.sees(/Re: second/);
  await app.press('7');
  await app.sees(/write\.rewind.*engine.*done[\s\S]*write\.undo/);
});

test('F on a finding says what will change, and then that it is gone', async () => {
  const { state } = fieldCase('empty-tool-call-id');
  const [app, before] = [await launch(state), fingerprint(state)];
  await app.press('6');
  await app.sees(/> .*poisoned-session/);
  expect(await app.press('F')).toMatch(/Cure poisoned-session for Teo Marchbanks\?[\s\S]*empty\s+id/);
  await app.press('n');
  expect(fingerprint(state)).toEqual(before);
  expect(await app.press('F', 'y')).toMatch(/no longer finds poisoned-session/);
  expect(await app.press('esc')).not.toContain('poisoned-session');
});

test('F in Routes asks who is who, and picks nobody by itself', async () => {
  const session = { dmScope: 'per-peer', identityLinks: { alice: ['telegram:1', 'whatsapp:2'] } };
  const { state, perform, controller } = await controlOn(stateWith({ session }));
  for (const [channel, peerId, senderName] of [
    ['telegram', '1', 'Alice'],
    ['whatsapp', '2', 'Bob'],
  ])
    await perform({
      action: 'inbound',
      message: { text: 'hi', senderName, source: { channel, peerId, chatType: 'direct' } },
      wait: true,
    });
  await controller.close('finish');
  const app = await launch(state);
  await app.press('5');
  await app.sees(/Routes !1[\s\S]*F fix/);
  expect(await app.press('F')).toMatch(/Bob \(whatsapp:2\) is not "alice"/);
  expect(await app.press('enter')).not.toContain('Cure suspect-link');
  expect(await app.press('esc', '5', 'F', 'whatsapp:2', 'enter')).toMatch(
    /-.*whatsapp:2[\s\S]*Reset Alice, Bob \(agent:main:dm:alice\)/,
  );
  expect(await app.press('y')).toMatch(/no longer finds suspect-link/);
  expect(readJson(`${state}/openclaw.json`).session.identityLinks).toEqual({ alice: ['telegram:1'] });
});

test('a selector finds sessions, and one question resets all that are marked', async () => {
  const room = (name, totalTokens) => [
    `agent:main:slack:group:${name}`,
    { entries: turn('hi'), totalTokens, contextTokens: 100 },
  ];
  const state = stateWith({}, Object.fromEntries([room('a', 90), room('b', 10), room('c', 95), room('d', 5)]));
  const [app, before] = [await launch(state), readJson(storeFile(state))];
  expect(await app.press('/', 'context>80', 'enter', 'V')).toMatch(/2 of 4 match.*2 marked/);
  expect(await app.press('esc', 'G', ' ')).toContain('3 marked');
  expect(await app.press('X')).toMatch(/Reset 3 marked sessions\?[\s\S]*group:a[\s\S]*group:c[\s\S]*group:d/);
  await app.press('y');
  await app.sees(/(✓ .*\n[\s\S]*){3}/);
  const after = readJson(storeFile(state));
  expect(Object.keys(after).filter((key) => after[key].sessionId === before[key].sessionId)).toEqual([
    'agent:main:slack:group:b',
  ]);
});
