import { Doctor } from '../../src/doctor/doctor.ts';
import { changesBetween } from '../../src/inspect/sessions/changes.ts';
import { cliJson } from './cli.ts';

export const START = Date.UTC(2026, 2, 16, 9);
export const MARCH = { meta: { lastTouchedVersion: '2026.3.13' } };
export const JULY = { meta: { lastTouchedVersion: '2026.7.35' } };

const block = (heading, fields) =>
  `${heading} (untrusted metadata):\n\`\`\`json\n${JSON.stringify(fields, null, 2)}\n\`\`\`\n\n`;

/** A message's text as 2026.3 stores it. */
export const enveloped = (id, name, text) =>
  block('Conversation info', { message_id: '1', sender_id: id, sender: name }) +
  block('Sender', { label: `${name} (${id})`, id, name }) +
  text;

const sender = (id, name) => (text, fields) => ({ role: 'user', content: enveloped(id, name, text), ...fields });
export const ana = sender('7000000101', 'Ana Reyes');
export const anaByPhone = sender('+12025550101', 'Ana R.');
export const ben = sender('+12025550143', 'Ben Okafor');

export const reply = (text, fields) => ({
  role: 'assistant',
  content: [{ type: 'text', text }],
  stopReason: 'stop',
  usage: { input: 1000 },
  ...fields,
});
export const call = (...ids) =>
  reply('', { content: ids.map((id) => ({ type: 'toolCall', id, name: 'exec' })), stopReason: 'toolUse' });
export const result = (toolCallId) => ({ role: 'toolResult', toolCallId, toolName: 'exec', content: 'done' });

/** A message as an entry, so that it can name its own parent. */
export const under = (parentId, message) => ({ type: 'message', parentId, message });

export const linking = (links, dmScope = 'per-peer') => ({ ...MARCH, session: { dmScope, identityLinks: links } });
export const WRONG_LINK = linking({ ana: ['telegram:7000000101', 'whatsapp:+12025550143'] });

/** Those of the files. No gateway runs on them, which is a note of its own. */
export const findingsIn = async (state, words = [], options) =>
  (await cliJson(state, ['doctor', ...words], options)).findings.filter(({ code }) => code !== 'gateway-down');
export const codesIn = async (...given) => (await findingsIn(...given)).map(({ code }) => code);

/** A doctor that is told what has changed since its last look, as the monitor's is. */
export function followingDoctor() {
  const doctor = new Doctor();
  let earlier = [];
  return {
    examine(installation, now, options) {
      const changes = changesBetween(earlier, installation.sessions);
      earlier = installation.sessions;
      return doctor.examine(installation, changes, now, options);
    },
  };
}
