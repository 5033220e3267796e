import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { textOf } from '../../../src/model/message.ts';
import { profileNamed } from '../../../src/rules/profiles/profile.ts';
import { CACHE_MARKER } from '../../../src/rules/pruning/markers.ts';
import { buildRequest } from '../../../src/rules/request/request.ts';
import { cliJson } from '../../support/cli.ts';
import { KEY, MODEL, minute, reply, sessionWith, toolRound, user } from '../../support/history.ts';
import { configFor } from '../../support/rules.ts';
import { write } from '../../support/state.ts';

function requestOf(release, items, { settings = {}, key = KEY, row = {}, ...input } = {}) {
  const branch = items.map((item, at) => ({
    id: `e${at}`,
    ...(item.role ? { type: 'message', message: item } : item),
  }));
  const rules = { config: configFor(settings, release), profile: profileNamed(release) };
  return buildRequest({
    session: { key, agentId: 'main', row },
    branch,
    now: minute(60),
    incoming: user('Next'),
    ...rules,
    ...input,
  });
}

const IMAGE = { type: 'image', mimeType: 'image/png', data: 'AAAA' };

test('2026.3 removes an image after a failed call too, and the reason does not call it seen', () => {
  const reasonAfter = (answer) =>
    requestOf('2026.3', [user('', { content: [IMAGE] }), answer]).decisions[0].changes[0].reason;
  expect(reasonAfter(reply('A chart'))).toContain('already seen');
  expect(reasonAfter(reply('', { stopReason: 'error' }))).toBe('image removed, though no call with it succeeded');
});

test.each([
  ['2026.7', true],
  ['2026.8', true],
  ['2026.9', false],
])('under %s, whether the TTL can run out inside a busy tool loop: %s', (release, runsOut) => {
  const marker = {
    type: 'custom',
    customType: CACHE_MARKER,
    data: { timestamp: minute(0), provider: MODEL.provider, modelId: MODEL.model },
  };
  const loop = [2, 4, 6].flatMap((at) => toolRound(`call${at}`, 'read', {}, 'ok', { timestamp: minute(at) }));
  const settings = { agents: { defaults: { contextPruning: { mode: 'cache-ttl', ttl: '5m' } } } };
  const { gates } = requestOf(release, [marker, user('Go'), ...loop], {
    settings,
    incoming: undefined,
    now: minute(8),
  });
  expect(gates.find(({ name }) => name === 'ttl').passed).toBe(runsOut);
});

test.each([
  ['[OpenClaw heartbeat poll]', '**HEARTBEAT_OK**', false],
  ['[OpenClaw heartbeat poll]', `${'x'.repeat(300)} HEARTBEAT_OK`, false],
  ['[OpenClaw heartbeat poll]', `${'x'.repeat(301)} HEARTBEAT_OK`, true],
  ['[OpenClaw heartbeat poll]', 'I would say HEARTBEAT_OK, but the disk is full.', true],
  ['[OpenClaw cron wake]', 'NO_REPLY', false],
  ['[OpenClaw exec completion]', 'The build failed.', true],
  ['Say [OpenClaw heartbeat poll]', 'HEARTBEAT_OK', true],
])('whether %s answered with %.30s is sent again: %s', (label, answer, isSent) => {
  const { messages } = requestOf('2026.9', [user(label), ...toolRound('call', 'read', {}, 'ok'), reply(answer)]);
  expect(messages.length > 1).toBe(isSent);
});

test('from 2026.8 a history grows past its limit by half before it is cut back', () => {
  const options = { key: 'agent:main:telegram:direct:7', settings: { channels: { telegram: { dmHistoryLimit: 4 } } } };
  const turnsSent = (release, turns) => {
    const history = Array.from({ length: turns }, () => [user('Hi'), reply('Hello')]).flat();
    return requestOf(release, history, options).messages.filter(({ role }) => role === 'assistant').length;
  };
  expect([5, 6, 7, 8].map((turns) => turnsSent('2026.9', turns))).toEqual([5, 6, 4, 5]);
  expect(turnsSent('2026.7', 6)).toBe(4);
});

test.each([
  ['claude-sonnet-4-6', 'claude-opus-4-6', 'text'],
  ['claude-sonnet-4-6', 'claude-opus-5', undefined],
  ['claude-opus-5', 'claude-opus-5-5', undefined],
  ['claude-opus-5', 'claude-fable-5-1', 'thinking'],
])('thinking of %s goes to %s as %s', (model, modelOverride, type) => {
  const thinking = { type: 'thinking', thinking: 'Hm', thinkingSignature: 'signed' };
  const answer = reply('', { model, api: 'anthropic-messages', content: [thinking, { type: 'text', text: 'Yes' }] });
  const { messages } = requestOf('2026.9', [user('Hi'), answer], {
    row: { providerOverride: 'anthropic', modelOverride },
  });
  expect(messages[1].content.at(-2)?.type).toBe(type);
});

test('chat quoted in front of a message is neither shown as typed nor sent again', async () => {
  const envelope = 'Conversation info (untrusted metadata):\n```json\n{ "sender_id": "7000000101" }\n```\n\n';
  const quoted = 'Conversation context (untrusted, chronological, selected for current message):\n#7 Ines: older\n\n';
  const messages = [user(`${envelope}${quoted}good morning`), reply('Morning'), user(`${quoted}I pasted that`)];
  const history = await cliJson(sessionWith(messages), ['session', 'history', KEY]);
  expect(history.messages.map(({ text }) => text)).toEqual(['good morning', 'Morning', `${quoted}I pasted that`]);
  expect(textOf(requestOf('2026.7', messages.slice(0, 2)).messages[0].content)).toBe('good morning');
});

test('an attachment is read only from a plain file in the media folder', async () => {
  const names = ['here.png', 'gone.png', '../../outside.png', 'link.png'];
  const media = names.map((name) => ({ url: `media://inbound/${name}`, contentType: 'image/png' }));
  const state = sessionWith([user('Look', { __openclaw: { media } }), reply('I see')]);
  write(path.join(state, 'media/inbound/here.png'), 'picture');
  write(path.join(state, 'outside.png'), 'private');
  fs.symlinkSync(path.join(state, 'outside.png'), path.join(state, 'media/inbound/link.png'));
  const { messages } = await cliJson(state, ['context', KEY, '--request', '--rules', '2026.9']);
  expect(messages[0].content.slice(1).map(({ source }) => atob(source.data))).toEqual(['picture']);
});

const noted = (modelId) => ({ type: 'custom', customType: 'model-snapshot', data: { provider: 'anthropic', modelId } });
const SAME = 'claude-sonnet-4-5';

test.each([
  ['2026.7', 'as the last entry', [noted(SAME), user('Hello?')], true],
  ['2026.7', 'with a note behind it', [user('Hello?'), noted(SAME)], false],
  ['2026.7', 'before a change of model', [noted('another'), user('Hello?')], false],
  ['2026.8', 'with a note behind it', [user('Hello?'), noted(SAME)], true],
  ['2026.8', 'before a change of model', [noted('another'), user('Hello?')], true],
])('under %s, whether an unanswered message is folded into the next, %s', (release, _, items, isFolded) => {
  const settings = { agents: { defaults: { model: `anthropic/${SAME}` } } };
  const { messages } = requestOf(release, items, { settings });
  expect(textOf(messages.at(-1).content).includes('[Queued user message')).toBe(isFolded);
});
