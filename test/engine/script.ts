import { textOf } from '../../src/model/message.ts';

export const withoutTimes = (text) => text.replace(/^\[\w{3} \d{4}-[^\]]*\] /gm, '');

const usageOf = (messages) => ({ input: Math.ceil(JSON.stringify(messages).length / 4), output: 5 });

/**
 * A model that follows tags in the latest user message: `[[name {json}]]` calls that tool, one a round, and
 * `[[together]]` makes all the calls in one. It ends with "Re:" and the message.
 */
export async function obedient({ purpose, messages, onText }) {
  const say = (text) => {
    onText(text);
    return { content: [{ type: 'text', text }], usage: usageOf(messages) };
  };
  if (purpose !== 'turn') return say(purpose === 'summary' ? 'The summary.' : '- The note.');
  const at = messages.findLastIndex(({ role }) => role === 'user');
  const prompt = withoutTimes(textOf(messages[at]?.content));
  const calls = [...prompt.matchAll(/\[\[(\w+) (\{.*?\})\]\]/g)].map(([, name, json]) => ({
    type: 'toolCall',
    id: `call_${crypto.randomUUID()}`,
    name,
    arguments: JSON.parse(json),
  }));
  const left = calls.slice(messages.slice(at).filter(({ role }) => role === 'toolResult').length);
  if (left.length === 0) return say(`Re: ${prompt.slice(0, 40)}`);
  return { content: prompt.includes('[[together]]') ? left : left.slice(0, 1), usage: usageOf(messages) };
}

/** Brackets in the arguments are escaped, so that a tag can carry another to the next session. */
export const tool = (name, input = {}) =>
  `[[${name} ${JSON.stringify(input).replaceAll('[[', '\\u005b\\u005b').replaceAll(']]', '\\u005d\\u005d')}]]`;
