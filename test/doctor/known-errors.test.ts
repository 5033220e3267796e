import { expect, test } from 'vitest';
import { cliJson } from '../support/cli.ts';
import { answers, asks, fails, gatewayState, logged, NOW, sendOk } from '../support/trouble.ts';

const refused = (error) => logged(13, 'ERROR', `telegram final reply failed: send to 1001 failed ${error}`);
const ASKED = [asks(1001, 'hello', 10), answers('Hi.', 12)];

async function fixFor(code, story) {
  const { findings } = await cliJson(await gatewayState(story), ['doctor', ...NOW]);
  return findings.find((finding) => finding.code === code).fix;
}

test.each([
  ['(400: Bad Request: message is too long)', /textChunkLimit/],
  ['(429: Too Many Requests: retry after 3)', /too much at once/],
  ['(502: undefined)', /The fault was the chat service's/],
  ['(getaddrinfo ENOTFOUND chat.invalid)', /network and proxy/],
  ['(403: Forbidden: bot was blocked by the user)', /has blocked the bot/],
  ['(400: chat 502 not found)', /Check the chat's id/],
])('the advice for a send that failed with %s fits the error', async (error, advice) => {
  expect(await fixFor('undelivered-reply', { chats: { 1001: ASKED }, log: [refused(error)] })).toMatch(advice);
});

test("a model's 429 is not blamed on the chat service", async () => {
  const chats = { 1001: [asks(1001, 'hello', 10), fails('429 Too Many Requests', 12)] };
  expect(await fixFor('turn-failed', { chats })).toMatch(/balance and limits/);
});

test('someone who has been reached since is not said to be out of reach', async () => {
  const chats = { 1001: [...ASKED, asks(1001, 'back', 900), answers('Hi.', 902)] };
  const log = [refused('(403: Forbidden: bot was blocked by the user)'), sendOk(1001, 903)];
  expect(await fixFor('undelivered-reply', { chats, log })).toMatch(/^A later reply has reached that chat/);
});
