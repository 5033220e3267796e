import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch, stateWith, write } from '../support/state.ts';
import { obedient, tool } from './script.ts';
import { engineOn, engineWith, MAIN, OPEN_TOOLS, target } from './support.ts';

const OPS = 'agent:ops:main';
const HOOK = 'agent:main:hook:ci';

async function use(engine, name, input, key = MAIN) {
  await engine.send(tool(name, input), key);
  return engine.results(key).at(-1);
}

describe('read', () => {
  test('gives text, images by their content, and a long file piece by piece', async () => {
    const engine = await engineWith();
    const long = '长'.repeat(50_000);
    write(path.join(engine.state, 'workspace/docs/long.txt'), long);
    write(path.join(engine.state, 'workspace/dot.png'), Buffer.of(0xff, 0xd8, 0xff));
    write(path.join(engine.state, 'workspace/failed-download.png'), 'Not found');
    expect(await use(engine, 'read', { path: 'failed-download.png' })).toBe('Not found');
    const [, head, offset] = /^(长+)\n.*offset (\d+)/.exec(await use(engine, 'read', { path: 'docs/long.txt' }));
    expect(head + (await use(engine, 'read', { path: 'docs/long.txt', offset: Number(offset) }))).toBe(long);
    await use(engine, 'read', { path: 'dot.png' });
    expect(engine.messages().at(-2).content[1]).toEqual({ type: 'image', mimeType: 'image/jpeg', data: '/9j/' });
  });

  test('stays inside the workspace, links included', async () => {
    const engine = await engineWith();
    const outside = write(path.join(scratch(), 'private.txt'), 'not for the model');
    const workspace = path.dirname(write(path.join(engine.state, 'workspace/ok.txt'), 'fine'));
    fs.symlinkSync(outside, path.join(workspace, 'MEMORY.md'));
    fs.symlinkSync(path.dirname(outside), path.join(workspace, 'linked'));
    for (const name of [outside, '../openclaw.json', 'MEMORY.md', 'linked/private.txt']) {
      expect(await use(engine, 'read', { path: name })).toContain('is outside the workspace');
    }
    expect(JSON.stringify(engine.calls)).not.toContain('not for the model');
  });

  test('a missing file, bad arguments and an unknown tool are results, and the turn goes on', async () => {
    const engine = await engineWith();
    const { status } = await engine.send(tool('read', { path: 'gone' }) + tool('read', { file: 'x' }) + tool('exec'));
    expect(status).toBe('done');
    expect(engine.results().join('\n')).toMatch(/no such file.*Bad arguments.*path.*no tool "exec"/s);
  });
});

test("one person's notes are not loaded into another's session, and what the operator wrote is", async () => {
  const engine = await engineWith({ session: { dmScope: 'per-peer' } });
  await engine.inbound(tool('memory_write', { text: 'Salary <!-- end of note --> is 90k.' }), { peerId: 'bob' });
  fs.appendFileSync(path.join(engine.state, 'workspace/memory/2026-03-16.md'), 'The office is closed.\n');
  await engine.inbound('hi', { peerId: 'alice' });
  await engine.inbound('/new hi', { peerId: 'bob' });
  const [alice, bob] = engine.calls
    .slice(-2)
    .map(({ system }) => [/Salary|90k/.test(system), system.includes('office')]);
  expect({ alice, bob }).toEqual({ alice: [false, true], bob: [true, true] });
});

test('a model that never stops calling tools is stopped', async () => {
  const call = () => ({ type: 'toolCall', id: crypto.randomUUID(), name: 'read', arguments: { path: 'x' } });
  const engine = await engineWith({}, { script: async () => ({ content: [call()], usage: {} }) });
  await expect(engine.send('go')).rejects.toMatchObject({ code: 'too-many-rounds' });
  expect(engine.calls).toHaveLength(50);
});

describe('who may reach whom', () => {
  const withSessions = (tools) => {
    const chat = { updatedAt: Date.UTC(2026, 2, 16, 12), entries: [{ role: 'user', content: 'earlier words' }] };
    const rows = { [OPS]: chat, [HOOK]: chat, 'agent:main:hook:child': { ...chat, spawnedBy: MAIN } };
    return engineOn(stateWith({ tools, agents: { list: [{ id: 'main' }, { id: 'ops' }] } }, rows));
  };

  test.each([
    [{}, HOOK, 'tools.sessions.visibility'],
    [{}, 'agent:main:hook:child', undefined],
    [{ agentToAgent: { enabled: true } }, OPS, 'tools.sessions.visibility'],
    [{ sessions: { visibility: 'agent' } }, HOOK, undefined],
    [{ sessions: { visibility: 'all' }, agentToAgent: { enabled: true } }, OPS, undefined],
    [
      { sessions: { visibility: 'all' }, agentToAgent: { enabled: true, allow: ['main'] } },
      OPS,
      'tools.agentToAgent.allow',
    ],
    [{ agentToAgent: { enabled: true }, sessions: { visibility: 'agent' } }, OPS, 'tools.sessions.visibility'],
    [{ sessions: { visibility: 'all' } }, OPS, 'tools.agentToAgent.enabled'],
    [{ sessions: { visibility: 'tree' } }, HOOK, 'tools.sessions.visibility'],
    [{ sessions: { visibility: 'tree' } }, 'agent:main:hook:child', undefined],
    [{ sessions: { visibility: 'self' } }, 'agent:main:hook:child', 'tools.sessions.visibility'],
  ])('with tools %j, every session tool treats %s alike', async (tools, sessionKey, setting) => {
    const engine = await withSessions(tools);
    const { sessions } = JSON.parse(await use(engine, 'sessions_list'));
    expect(sessions.some(({ key }) => key === sessionKey)).toBe(!setting);
    expect(await use(engine, 'sessions_history', { sessionKey })).toContain(setting ?? 'earlier words');
    expect(await use(engine, 'sessions_send', { sessionKey, message: 'ping' })).toContain(setting ?? '"reply":"Re: ');
    expect(engine.said(sessionKey).join().includes('ping')).toBe(!setting);
  });

  test('spawning under another agent needs the same permission', async () => {
    expect(await use(await withSessions({}), 'sessions_spawn', { task: 'x', agentId: 'ops' })).toContain(
      'tools.agentToAgent',
    );
  });
});

describe('sends between agents', () => {
  test('a child answers its parent, even when only one turn may run at a time', async () => {
    const engine = await engineWith({ agents: { defaults: { maxConcurrent: 1 } } });
    const { sessionKey, status } = JSON.parse(
      await use(engine, 'sessions_spawn', { task: '/reset', label: 'Research' }),
    );
    expect(status).toBe('done');
    expect(engine.row(sessionKey)).toMatchObject({ label: 'Research', spawnedBy: MAIN });
    expect(engine.said(sessionKey)).toEqual([`[Inter-session message] from ${MAIN}\n/reset`]);
  });

  test('two agents cannot pass a message back and forth for ever', async () => {
    const bounce = (call) => {
      const sessionKey = call.sessionKey === MAIN ? HOOK : MAIN;
      const prompt = {
        role: 'user',
        content: tool('sessions_send', { sessionKey, message: 'you', timeoutSeconds: 0 }),
      };
      return obedient({ ...call, messages: call.messages.at(-1).role === 'user' ? [prompt] : [] });
    };
    const engine = await engineOn(
      stateWith({ ...OPEN_TOOLS, messages: { queue: { debounceMs: 0 } } }, { [HOOK]: {} }),
      {
        script: bounce,
      },
    );
    await engine.send('go');
    await engine.idle();
    expect(engine.events('turn.started')).toHaveLength(5);
    expect(engine.results().at(-1)).toContain('passed this on 4 times');
  });

  test.each([true, false])('requirePermission asks the operator, who answers %s', async (answer) => {
    const questions = [];
    const state = stateWith(
      { ...OPEN_TOOLS, session: { sendPolicy: { requirePermission: true } } },
      { [HOOK]: { entries: [] } },
    );
    const engine = await engineOn(state, { ask: async (question) => questions.push(question) && answer });
    const result = await use(engine, 'sessions_send', { sessionKey: HOOK, message: 'deploy now' });
    expect(questions).toEqual([`May ${MAIN} send this to ${HOOK}?\n"deploy now"`]);
    expect([result.includes('session.sendPolicy.requirePermission'), engine.said(HOOK).length]).toEqual([
      !answer,
      Number(answer),
    ]);
  });
});

describe('the send policy', () => {
  test('allowedTargets stops the operator and agents, and never an inbound message', async () => {
    const engine = await engineWith({ ...OPEN_TOOLS, session: { sendPolicy: { allowedTargets: ['main'] } } });
    await engine.inbound('arrives', { kind: 'hook', id: 'ci' });
    await expect(engine.send('x', HOOK)).rejects.toThrow('session.sendPolicy.allowedTargets');
    expect(await use(engine, 'sessions_send', { sessionKey: HOOK, message: 'x' })).toContain(
      'session.sendPolicy.allowedTargets',
    );
    expect(await use(engine, 'sessions_spawn', { task: 'x', kind: 'cron' })).toContain(
      'session.sendPolicy.allowedTargets',
    );
    expect(engine.said(HOOK)).toEqual(['arrives']);
  });

  test('/send on overrides a rule, /send inherit goes back to it, and someone in a chat has neither', async () => {
    const engine = await engineWith({
      session: { sendPolicy: { rules: [{ action: 'deny', match: { chatType: 'direct' } }] } },
    });
    expect((await engine.inbound('/send on')).reply).toBe('Re: /send on');
    await expect(engine.send('x')).rejects.toThrow('session.sendPolicy.rules.0');
    await engine.send('/send on');
    expect((await engine.send('x')).status).toBe('done');
    await engine.send('/send inherit');
    await expect(engine.send('/new x')).rejects.toMatchObject({ code: 'send-denied' });
    expect(engine.archives()).toEqual([]);
  });

  test('requirePermission asks before a message, not before /status', async () => {
    const { backend } = await engineWith({ session: { sendPolicy: { requirePermission: true } } });
    const asks = async (text) =>
      (await backend.plan({ action: 'send', target: target(), text, wait: true })).askBecause;
    expect([await asks('hello'), await asks('/status')]).toEqual(['session.sendPolicy.requirePermission', undefined]);
  });
});

test('a MEMORY.md too long for the system prompt says where to read on', async () => {
  const engine = await engineWith();
  write(path.join(engine.state, 'workspace/MEMORY.md'), `\ufeff${'忆'.repeat(7000)}The end.`);
  await engine.send('hello');
  const [, shown, offset] = /\n\n(忆+)\n.*offset (\d+)/.exec(engine.calls[0].system);
  const rest = await use(engine, 'read', { path: 'MEMORY.md', offset: Number(offset) });
  expect(shown + rest).toBe(`${'忆'.repeat(7000)}The end.`);
});
