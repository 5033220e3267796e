import { deliveryOf, type Row } from '../model/session.ts';
import { channelOfKey, restOfKey } from '../rules/keys.ts';
import type { ListedRow } from './protocol.ts';

/** Parameters of `chat.send`. */
export interface Delivery {
  deliver: true;
  originatingChannel?: string;
  originatingTo?: string;
  originatingAccountId?: string;
  originatingThreadId?: string;
}

/** The chat that a reply would go to, unless that is only a client like this one. */
export function recipientOf(row: Row | undefined): string | undefined {
  const { channel, to } = deliveryOf(row ?? {});
  if (!channel || !to || channel === 'webchat') return undefined;
  return to.startsWith(`${channel}:`) ? to : `${channel}:${to}`;
}

/**
 * The gateway finds the chat by itself for the main session, and for a key that names its channel. For any other,
 * such as a linked identity's, it would deliver nothing and not say so.
 */
export function deliveryTo(row: ListedRow): Delivery {
  if (channelOfKey(row.key) || restOfKey(row.key) === 'main') return { deliver: true };
  const { channel, to } = deliveryOf(row);
  const { accountId, threadId } = row.deliveryContext ?? {};
  return {
    deliver: true,
    originatingChannel: channel,
    originatingTo: to,
    originatingAccountId: accountId,
    originatingThreadId: threadId?.toString(),
  };
}
