import * as z from 'zod';
import type { InboundMessage } from '../../../control/backend.ts';
import { BadInput } from '../../../model/errors.ts';
import { MOST_IMAGES } from '../../../model/image.ts';
import { t } from '../../../model/language.ts';
import { CHAT_TYPES } from '../../../model/session.ts';
import { imageFrom, imageSchema } from './inbound-image.ts';

/** A number past 2^53 has lost digits by the time it is parsed, and would name someone else. */
const id = z.union([z.string(), z.int().transform(String)], t`expected a string`).optional();

const images = z.union([z.array(imageSchema), imageSchema.transform((one) => [one])]).nullish();

/** The flags of `inbound`, which are also the fields of a JSON line. */
const fieldsSchema = z.object({
  text: z.string().optional(),
  ...{ image: images, images },
  chatType: z.enum(CHAT_TYPES).default('direct'),
  ...{ channel: id, peer: id, name: id, sender: id, account: id, thread: id, guild: id, team: id },
  ...{ cron: id, hook: id, node: id, messageId: id, id },
});

const USAGE = t`A message has text, and channel and peer or one of cron, hook and node. With both, that chat gets the reply.`;

export function inboundMessage(given: unknown): InboundMessage {
  const parsed = fieldsSchema.safeParse(given);
  if (!parsed.success) {
    const problems = parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
    throw new BadInput('bad-message', `${problems.join('; ')}.`, USAGE);
  }
  const { text, channel, peer: peerId, chatType, name: senderName, sender: senderId, ...fields } = parsed.data;
  const place = { accountId: fields.account, threadId: fields.thread, guildId: fields.guild, teamId: fields.team };
  const chat = channel !== undefined && peerId !== undefined ? { channel, peerId, chatType, ...place } : undefined;
  const [job, another] = (['cron', 'hook', 'node'] as const).flatMap((kind) =>
    fields[kind] === undefined ? [] : { kind, id: fields[kind] },
  );
  const source = job ?? chat;
  const attached = [...(fields.image ?? []), ...(fields.images ?? [])];
  const problem = [
    (!source || another) && (source ? t`has more than one source` : t`has no source`),
    !chat && peerId !== undefined && t`has a peer, and no channel`,
    text === undefined && attached.length === 0 && t`has no text`,
    attached.length > MOST_IMAGES && t`has more than ${MOST_IMAGES} images`,
  ].find(Boolean);
  if (problem || !source) throw new BadInput('bad-message', t`The message ${problem}.`, USAGE);
  return {
    ...{ text: text ?? '', source, senderId, senderName, messageId: fields.messageId ?? fields.id },
    images: attached.length > 0 ? attached.map(imageFrom) : undefined,
    replyTo: job && chat,
  };
}

/** `defaults` are the flags, which a line overrides. */
export function inboundLine(line: string, defaults: object): { message: InboundMessage; unknownFields: string[] } {
  let fields: unknown;
  try {
    fields = JSON.parse(line.trim());
  } catch {
    throw new BadInput(
      'bad-message',
      t`It is not valid JSON.`,
      t`Write a line such as {"channel":"telegram","peer":"1","text":"hi"}.`,
    );
  }
  const message = inboundMessage(Object.assign({}, defaults, fields));
  return {
    message,
    unknownFields: Object.keys(fields ?? {}).filter((name) => !Object.hasOwn(fieldsSchema.shape, name)),
  };
}
