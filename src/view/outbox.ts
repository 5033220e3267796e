import { t } from '../model/language.ts';
import type { OutgoingReply } from '../model/outbox.ts';
import { roughDuration } from '../model/time.ts';
import { faint, joined, type Line, span, textLines } from './line.ts';

export const outgoingReplyLines = (
  { id, channel, peer, thread, createdAt, text }: OutgoingReply,
  now: number,
): Line[] => [
  joined([
    span(`${channel}:${peer}`, 'person'),
    thread && t`thread ${thread}`,
    faint(t`${roughDuration(now - createdAt)} ago`),
    faint(id),
  ]),
  ...textLines(text),
  [],
];
