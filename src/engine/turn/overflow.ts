import { excerpt } from '../../model/excerpt.ts';
import { type Inbox, type Item, senderOf } from '../../model/inbox.ts';
import { counted } from '../../model/numbers.ts';

// What `drop: "summarize"` tells the model: a line for each dropped message, and in a flood a count for each sender.

type Overflow = NonNullable<Inbox['overflow']>;

const LINE_CHARS = 160;
const MOST_LINES = 200;
const MOST_SENDERS = 50;
const OTHERS = 'others';

export function noteOverflow(overflow: Overflow | undefined, { text, origin, images = [] }: Item): Overflow {
  const { count = 0, lines = [], unquoted = [] } = overflow ?? {};
  const name = origin.kind === 'chat' ? origin.senderName : undefined;
  if (lines.length < MOST_LINES) {
    const isInRoom = origin.kind === 'chat' && origin.address.chatType !== 'direct';
    const parts = [
      isInRoom && name && `${name}:`,
      images.length > 0 && `(${counted(images.length, 'image')})`,
      excerpt(text, LINE_CHARS),
    ];
    return { count: count + 1, lines: [...lines, parts.filter(Boolean).join(' ')] };
  }
  const counts = new Map(unquoted);
  const sender = name ?? senderOf(origin);
  const heading = counts.has(sender) || counts.size < MOST_SENDERS ? sender : OTHERS;
  return { count: count + 1, lines, unquoted: [...counts.set(heading, (counts.get(heading) ?? 0) + 1)] };
}

export const overflowText = ({ count, lines, unquoted = [] }: Overflow): string =>
  [
    `[Queue overflow] Dropped ${counted(count, 'message')} due to cap.`,
    'Summary:',
    ...lines.map((line) => `- ${line}`),
    ...unquoted.map(([sender, more]) => `- and ${more} more from ${sender}`),
  ].join('\n');
