// Everything in a request's messages is compared, but for what docs/contributing/internals.md lists as not on disk.
import { isDeepStrictEqual } from 'node:util';

export const WINDOW = 64_000;
const RUNTIME_CONTEXT = '<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>';
const WAKE_LABEL = /^(\[[^\]]*\] )?\[OpenClaw [a-z ]+\]$/;
const CLIENT_BLOCK = /Sender \(untrusted metadata\):\n```json\n[^`]*```\n\n/;
const IMAGE_LABEL = /^(Attached i|I)mage\(s\) from tool result.*:$/;
const STAGED_COPY = /\[media attached: \S+openclaw-staged-[^\]]+\]\n/;

export const blocksIn = ({ content }) =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);

function fromChatPart(part) {
  const [, media_type, data] = /^data:(.*);base64,(.*)$/.exec(part.image_url?.url ?? '') ?? [];
  return data ? { type: 'image', source: { type: 'base64', media_type, data } } : part;
}

/** Chat-completions messages in the shape that `context --request` prints. */
export function inAnthropicShape(messages) {
  const shaped = [];
  for (const [at, message] of messages.entries()) {
    const { role, tool_calls = [], tool_call_id, reasoning_content: thinking } = message;
    const calls = tool_calls.map(({ id, function: { name, arguments: input } }) => {
      return { type: 'tool_use', id, name, input: JSON.parse(input) };
    });
    const parts = [...(thinking ? [{ type: 'thinking', thinking }] : []), ...blocksIn(message).map(fromChatPart)];
    if (role === 'user' || role === 'assistant') shaped.push({ role, content: [...parts, ...calls] });
    if (role !== 'tool') continue;
    if (messages[at - 1].role !== 'tool') shaped.push({ role: 'user', content: [] });
    shaped.at(-1).content.push({ type: 'tool_result', tool_use_id: tool_call_id, content: message.content });
  }
  return shaped;
}

function comparableBlock({ cache_control, is_error, signature, ...block }, isChat) {
  if (block.content !== undefined) block.content = blocksIn(block).map((part) => comparableBlock(part, isChat));
  // clawscope words the sentence in front of a summary itself.
  if (block.text !== undefined) block.text = block.text.replace(/^.*(?=\n\n<summary>\n)/, '');
  // Chat completions have no place for these two.
  return isChat ? block : { ...block, is_error, signature };
}

/**
 * Chat completions get the images of results in a labelled message after them, a reply's texts as one with `joint`
 * between them, and a line of the system prompt.
 */
function asChatHasIt({ role, content }, at, joint) {
  const results = content.filter(({ type }) => type === 'tool_result');
  const images = results.flatMap((result) => result.content.filter(({ type }) => type === 'image'));
  for (const result of results) result.content = result.content.filter((part) => !images.includes(part));
  const texts = content.filter(({ type }) => type === 'text');
  const own = content.flatMap((block) => {
    if (block.text === undefined) return block;
    if (role === 'assistant')
      return block === texts[0] ? { ...block, text: texts.map(({ text }) => text).join(joint) } : [];
    const text = block.text.replace(IMAGE_LABEL, '').replace(at === 0 ? /(^|\n\n)Runtime: .*$/ : '', '');
    return text === '' ? [] : { ...block, text };
  });
  return [{ role, content: own }, ...(images.length > 0 ? [{ role, content: images }] : [])];
}

function comparable(messages, { isChat, joint = '\n' }) {
  const plain = messages.map((message) => ({
    role: message.role,
    content: blocksIn(message).map((block) => comparableBlock(block, isChat)),
  }));
  return isChat ? plain.flatMap((message, at) => asChatHasIt(message, at, joint)) : plain;
}

const isRuntimeContext = (message) => message?.role === 'user' && blocksIn(message)[0]?.text?.includes(RUNTIME_CONTEXT);

/** The text that a request ends with, less its time stamp. */
export const closingText = (messages) =>
  blocksIn(messages.findLast((message) => !isRuntimeContext(message)))[0].text?.replace(/^\[[^\]]*\] /, '');

/** A result is stored cut, but its own turn cuts the whole text: twice, if that is over half the window. */
function wasOverGuard({ content: [{ text = '' } = {}] = [] }) {
  const removed = /\[\.\.\. (\d+) more characters truncated;[^\]]*\]$/.exec(text)?.[1];
  return text.length + Number(removed) > WINDOW / 2;
}

/**
 * Takes out of the gateway's request what its running turn holds in memory only, and names it. Each of these is
 * compared in full once it is history.
 */
function setAsideUnstored(real, ours, { isHeartbeat, hasAttachment, isRetry }) {
  const closing = real.findLastIndex(isRuntimeContext);
  if (closing >= 0 && !isRuntimeContext(ours[closing])) real.splice(closing, 1);
  const names = isRetry ? ['the prompt of a second attempt'] : [];
  // The preview is given that prompt's text, but cannot be given the attachment that comes with it again.
  const retried = isRetry && hasAttachment && real.findLast((message) => !isRuntimeContext(message));
  if (retried) retried.content = retried.content.filter(({ type }) => type !== 'image');
  const label = ours.findLastIndex(({ role, content }) => role === 'user' && WAKE_LABEL.test(content[0].text));
  if (isHeartbeat && real[label]?.role === 'user') {
    real[label] = ours[label];
    names.push("a heartbeat's prompt");
  }
  const prompt = real.findLast(({ content }) => STAGED_COPY.test(content[0]?.text))?.content[0];
  if (hasAttachment && prompt) {
    prompt.text = prompt.text.replace(STAGED_COPY, '');
    names.push("the path of an attachment's working copy");
  }
  const turn = ours.findLastIndex(({ role, content }) => role === 'user' && content[0].type === 'text') + 1;
  const newest = real[turn - 1]?.content[0];
  if (CLIENT_BLOCK.test(newest?.text) && !CLIENT_BLOCK.test(ours[turn - 1].content[0].text)) {
    newest.text = newest.text.replace(CLIENT_BLOCK, '');
    names.push('the name of the client that sent the message');
  }
  for (const [at, { content }] of ours.entries()) {
    for (const [index, block] of content.entries()) {
      const theirs = real[at]?.content[index];
      if (at < turn || !wasOverGuard(block) || theirs?.type !== 'tool_result' || isDeepStrictEqual(theirs, block))
        continue;
      theirs.content = block.content;
      names.push('the middle of a long result');
    }
  }
  return names;
}

function excerpts(sent, previewed) {
  const [real, ours] = [sent, previewed].map((value) => JSON.stringify(value) ?? '(nothing)');
  let at = 0;
  while (at < real.length && real[at] === ours[at]) at++;
  const around = (text) => `${text.slice(Math.max(0, at - 80), at + 160)}  (${text.length} chars)`;
  return `\n  gateway: ${around(real)}\n  preview: ${around(ours)}`;
}

function firstDifference(real, ours) {
  for (let at = 0; at < Math.max(real.length, ours.length); at++) {
    const [sent, mine] = [real[at], ours[at]];
    if (isDeepStrictEqual(sent, mine)) continue;
    const place = `message ${at + 1} of ${real.length}`;
    if (sent?.role !== mine?.role) return place + excerpts(sent, mine);
    const block = [...sent.content, undefined].findIndex((one, index) => !isDeepStrictEqual(one, mine.content[index]));
    return `${place}, block ${block + 1}${excerpts(sent.content[block], mine.content[block])}`;
  }
  return undefined;
}

/** `difference` is undefined if the gateway sent just what was previewed, `unstored` apart. */
export function compare(sent, previewed) {
  const [real, ours] = [comparable(sent.messages, sent), comparable(previewed, sent)];
  const unstored = setAsideUnstored(real, ours, sent);
  return { unstored, difference: firstDifference(real, ours) };
}
