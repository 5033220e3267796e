import * as z from 'zod';
import { fold } from './lenient.ts';
import { type Address, deliveryOf, type Row } from './session.ts';
import { DAY } from './time.ts';

/** A reply that no adapter has acknowledged by then is no longer offered. */
export const REPLY_LIFE_MS = 7 * DAY;

/** Where a reply goes, in the words of an inbound message. */
export const chatSchema = z.object({
  channel: z.string(),
  peer: z.string(),
  account: z.string().optional(),
  thread: z.string().optional(),
});

export const outgoingReplySchema = z.object({
  createdAt: z.number(),
  /** That of the latest message that it answers, so that a reply stored twice counts once. */
  id: z.string(),
  sessionKey: z.string(),
  ...chatSchema.shape,
  text: z.string(),
});

export type Chat = z.infer<typeof chatSchema>;
export type OutgoingReply = z.infer<typeof outgoingReplySchema>;

export const chatAt = ({ channel, peerId, accountId, threadId }: Address): Chat => ({
  channel: fold(channel),
  peer: peerId,
  account: accountId,
  thread: threadId,
});

/** The chat that last wrote to the session. */
export function chatOfRow(row: Row): Chat | undefined {
  const { channel, to } = deliveryOf(row);
  if (!channel || !to) return undefined;
  const { accountId, threadId } = row.deliveryContext ?? {};
  const peer = to.startsWith(`${channel}:`) ? to.slice(channel.length + 1) : to;
  return { channel, peer, account: accountId, thread: threadId?.toString() };
}

export const chatKey = ({ channel, peer, account, thread }: Chat): string =>
  JSON.stringify([channel, peer, account, thread]);
