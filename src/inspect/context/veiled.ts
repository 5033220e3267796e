import { blocksOf, type Message } from '../../model/message.ts';
import { veil } from '../../model/secrets.ts';

/** Results get cut, maybe through a secret. With theirs veiled, every cut falls where it would, and shows nothing. */
export function veiled(message: Message): Message {
  if (message.role !== 'toolResult') return message;
  const content = blocksOf(message.content).map((block) => (block.text ? { ...block, text: veil(block.text) } : block));
  return { ...message, content };
}
