import * as z from 'zod';
import type { InboundMessage } from '../../../control/backend.ts';
import { BadInput } from '../../../model/errors.ts';
import { CHAT_TYPES } from '../../../model/session.ts';

/** A number past 2^53 has lost digits by the time it is parsed, and would name someone else. */
const id = z.union([z.string(), z.int().transform(String)], 'expected a string').optional();

/** The flags of `inbound`, which are also the fields of a JSON line. */
const fieldsSchema = z.object({
  text: z.string(),
  chatType: z.enum(CHAT_TYPES).default('direct'),
  ...{ channel: id, peer: id, name: id, sender: id, account: id, thread: id, guild: id, team: id },
  ...{ cron: id, hook: id, node: id, messageId: id, id },
});

const USAGE = 'A message has text, and either channel and peer or one of cron, hook and node.';

export function inboundMessage(given: unknown): InboundMessage {
  const parsed = fieldsSchema.safeParse(given);
  if (!parsed.success) {
    const problems = parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
    throw new BadInput('bad-message', `${problems.join('; ')}.`, USAGE);
  }
  const { text, channel, peer: peerId, chatType, name: senderName, sender: senderId, ...fields } = parsed.data;
  const place = { accountId: fields.account, threadId: fields.thread, guildId: fields.guild, teamId: fields.team };
  const [source, another] = [
    ...(channel !== undefined && peerId !== undefined ? [{ channel, peerId, chatType, ...place }] : []),
    ...(['cron', 'hook', 'node'] as const).flatMap((kind) =>
      fields[kind] === undefined ? [] : { kind, id: fields[kind] },
    ),
  ];
  if (!source || another)
    throw new BadInput('bad-message', `The message has ${source ? 'more than one' : 'no'} source.`, USAGE);
  return { text, source, senderId, senderName, messageId: fields.messageId ?? fields.id };
}

/** `defaults` are the flags, which a line overrides. */
export function inboundLine(line: string, defaults: object): InboundMessage {
  let fields: unknown;
  try {
    fields = JSON.parse(line.trim());
  } catch {
    throw new BadInput(
      'bad-message',
      'It is not valid JSON.',
      'Write a line such as {"channel":"telegram","peer":"1","text":"hi"}.',
    );
  }
  return inboundMessage(Object.assign({}, defaults, fields));
}
