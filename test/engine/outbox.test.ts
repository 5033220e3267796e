import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/model/time.ts';
import { outboxFile, readOutbox } from '../../src/storage/outbox.ts';
import { acknowledgeReplies, addReplies } from '../../src/storage/write/outbox-file.ts';
import { cli, cliJson } from '../support/cli.ts';
import { modelServer } from '../support/model-server.ts';
import { scratch, stateWith } from '../support/state.ts';
import { tool } from './script.ts';
import { engineWith, MAIN, NOON, OPEN_TOOLS, withQueue } from './support.ts';

const PER_PEER = { session: { dmScope: 'per-account-channel-peer' } };
const ALICE = 'agent:main:telegram:work:dm:111';
const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');

const posted = ({ state }) => readOutbox(state, NOON).waiting.map(({ peer, text }) => `${peer} ${text}`);
const jsonLines = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test("it gets the replies that are meant for a chat, and none of the operator's others", async () => {
  const engine = await engineWith({ ...PER_PEER, ...OPEN_TOOLS });
  await engine.inbound('hello', { accountId: 'work' });
  await engine.inbound('/queue', { accountId: 'work' });
  await engine.send('private', ALICE);
  await engine.send('public', ALICE, { deliver: true });
  await engine.send(tool('sessions_send', { sessionKey: ALICE, message: 'ping' }));
  await engine.inbound('quiet job', { kind: 'cron', id: 'nightly' });
  expect(posted(engine)).toEqual([
    '111 Re: hello',
    expect.stringMatching(/^111 Queue: collect/),
    '111 Re: public',
    expect.stringMatching(/^111 Re: \[Inter-session/),
  ]);
  expect(readOutbox(engine.state, NOON).waiting[2]).toMatchObject({
    channel: 'telegram',
    account: 'work',
    sessionKey: ALICE,
  });
  await expect(engine.send('to nobody', MAIN, { deliver: true })).rejects.toMatchObject({ code: 'no-chat' });
});

test('with steer-backlog, every reply comes out, in order', async () => {
  const engine = await withQueue({ mode: 'steer-backlog' });
  const { finish } = await engine.busyWith(() => engine.inbound('one'));
  for (const text of ['two', 'three']) await engine.inbound(text, { wait: false });
  finish();
  await engine.idle();
  expect(posted(engine)).toEqual(['111 Re: one', '111 Re: three', '111 Re: two', '111 Re: three']);
});

test('a private note that waits beside a delivered one does not share its turn', async () => {
  const engine = await withQueue({ mode: 'collect' });
  const { finish } = await engine.busyWith(() => engine.inbound('one'));
  await engine.post('private');
  await engine.send('public', MAIN, { wait: false, deliver: true });
  finish();
  await engine.idle();
  expect(posted(engine)).toEqual(['111 Re: one', '111 Re: public']);
});

test('a repeated id waits for the first reply, and gets it, even after a reset', async () => {
  const engine = await engineWith();
  const { finish } = await engine.busyWith(() => engine.inbound('hello', { messageId: '7' }));
  const early = engine.inbound('hello', { messageId: '7' });
  finish();
  expect(await early).toMatchObject({ status: 'duplicate', reply: 'Re: hello' });
  await engine.inbound('/new other', { messageId: '77' });
  expect(await engine.inbound('hello', { messageId: '7' })).toMatchObject({ status: 'duplicate', reply: 'Re: hello' });
  expect(posted(engine)).toEqual(['111 Re: hello', '111 Re: other']);
});

test('only what is to be delivered is unmasked, and it stays until it is acknowledged', async () => {
  const text = 'Use postgres://user:hunter2hunter2@db/app';
  const server = await modelServer([{ text }, { text }]);
  const state = stateWith(server.configFor());
  expect((await cliJson(state, ['inbound', '--cron', 'job', '--channel', 'slack', '--peer', 'C01', 'go'])).reply).toBe(
    text,
  );
  expect((await cliJson(state, ['session', 'send', 'main', 'go'])).reply).not.toContain('hunter2');
  expect((await cli(state, ['outbox'])).stdout).toMatch(/slack:C01.*\[redacted\]/s);
  const { replies } = await cliJson(state, ['outbox']);
  expect(replies).toMatchObject([{ channel: 'slack', peer: 'C01', text }]);
  const ack = ['outbox', '--ack', replies[0].id];
  expect((await cliJson(state, [...ack, '--read-only'])).code).toBe(3);
  expect(await cliJson(state, ack)).toMatchObject({ code: 0, acknowledged: [replies[0].id], replies: [] });
  expect(await cliJson(state, ack)).toMatchObject({ code: 0, acknowledged: [] });
  expect((await cliJson(state, ['outbox', '--ack', 'nonsense'])).code).toBe(4);
});

test('an image reaches the model, and an unknown field is named', async () => {
  const server = await modelServer();
  const [state, file] = [stateWith(server.configFor()), path.join(scratch(), 'photo')];
  fs.writeFileSync(file, PNG);
  const data = PNG.toString('base64');
  const input = [
    { image: [file, `data:image/jpeg;base64,${data}`], sticker: 1 },
    { text: 'x', image: { data: 'AAAA' } },
  ]
    .map((fields) => JSON.stringify({ channel: 'x', peer: '1', ...fields }))
    .join('\n');
  const { stdout, stderr } = await cli(state, ['inbound', '-', '--json'], { input });
  expect(jsonLines(stdout).sort((a, b) => a.line - b.line)).toMatchObject([
    { unknownFields: ['sticker'] },
    { error: { code: 'bad-image' } },
    {},
  ]);
  expect(stderr).toContain('sticker');
  const image = { type: 'image', source: { media_type: 'image/png', data } };
  expect(server.requests[0].body.messages[0].content.slice(-2)).toMatchObject([image, image]);
});

test('the file forgets what is done with, survives a torn line, and counts a reply once', async () => {
  const state = scratch();
  const reply = (id, createdAt = NOON) => ({
    createdAt,
    id: `${id}`,
    sessionKey: MAIN,
    channel: 'x',
    peer: '1',
    text: 'hi',
  });
  await addReplies(state, [reply('old', NOON - 8 * DAY), reply('kept'), reply('kept')], NOON);
  fs.appendFileSync(outboxFile(state), '{"createdAt":1,"id":"to');
  const many = Array.from({ length: 300 }, (_, id) => reply(id));
  await addReplies(state, many, NOON);
  expect(readOutbox(state, NOON).unreadableLines).toEqual([4]);
  for (const some of [many.slice(1), many])
    await acknowledgeReplies(
      state,
      some.map(({ id }) => id),
      NOON,
    );
  expect(readOutbox(state, NOON)).toMatchObject({
    waiting: [{ id: 'kept' }],
    expired: [{ id: 'old' }],
  });
  await addReplies(state, [reply('new', NOON + 20 * DAY)], NOON + 20 * DAY);
  expect(jsonLines(fs.readFileSync(outboxFile(state), 'utf8'))).toMatchObject([{ id: 'new' }]);
});

test('a late reply is a note until an adapter has acknowledged one, and an expired one always a warning', async () => {
  const engine = await engineWith();
  for (const text of ['one', 'two']) await engine.inbound(text);
  const severityAfter = async (ms) =>
    (await cliJson(engine.state, ['doctor', '--at', new Date(NOON + ms).toISOString()])).findings.find(
      ({ code }) => code === 'outbox-backlog',
    )?.severity;
  expect(await severityAfter(MINUTE)).toBeUndefined();
  expect(await severityAfter(HOUR)).toBe('info');
  expect(await severityAfter(8 * DAY)).toBe('warning');
  await acknowledgeReplies(engine.state, [readOutbox(engine.state, NOON).waiting[0].id], NOON);
  expect(await severityAfter(HOUR)).toBe('warning');
});

test('a reply that nobody took leaves the file only with a line in the log', async () => {
  const engine = await engineWith();
  await engine.inbound('one');
  const [{ id }] = readOutbox(engine.state, NOON).waiting;
  engine.clock.now += 15 * DAY;
  await engine.inbound('two');
  expect(engine.events('reply.expired')).toMatchObject([{ trace_id: id, to: 'telegram:111' }]);
});

test('a reply that could not be posted is posted later, without asking the model again', async () => {
  const engine = await engineWith();
  fs.mkdirSync(outboxFile(engine.state));
  await expect(engine.inbound('one', { messageId: '1' })).rejects.toThrow('clawscope-outbox');
  fs.rmdirSync(outboxFile(engine.state));
  expect((await engine.inbound('one', { messageId: '1' })).reply).toBe('Re: one');
  expect([posted(engine), engine.calls.length]).toEqual([['111 Re: one'], 1]);
});

test('/new and /reset from a chat are answered once', async () => {
  const engine = await engineWith();
  for (const text of ['hello', '/new', '/reset again']) await engine.inbound(text);
  expect(posted(engine)).toEqual(['111 Re: hello', expect.stringMatching(/^111 \w+/), '111 Re: again']);
});

test('a silent reply goes to no chat', async () => {
  const engine = await engineWith(
    {},
    { script: async () => ({ content: [{ type: 'text', text: 'NO_REPLY' }], usage: {} }) },
  );
  await engine.inbound('hello');
  expect(posted(engine)).toEqual([]);
});
