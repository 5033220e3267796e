import { type Block, blocksOf, type Message } from '../../model/message.ts';
import type { PruningRules } from '../profiles/pruning.ts';

export const CHARS_PER_TOKEN = 4;
const IMAGE_CHARS = 8000;
const OTHER_ROLE_CHARS = 256;
const CHAT_ROLES = ['user', 'assistant', 'toolResult'];
const BEYOND_ASCII = /[^\0-\x7f]/;

export type Scale = Pick<PruningRules, 'weights' | 'weighsSignatures'>;

/** Counts every UTF-16 unit once. */
export const PLAIN: Scale = { weights: [], weighsSignatures: false };

export function weightOf(text: string, { weights }: Scale): number {
  let total = text.length;
  if (weights.length === 0 || !BEYOND_ASCII.test(text)) return total;
  for (const [characters, weight] of weights) {
    for (const run of text.match(characters) ?? []) total += [...run].length * weight - run.length;
  }
  return total;
}

function measureBlock(block: Block, scale: Scale): number {
  const weigh = (text = ''): number => weightOf(text, scale);
  switch (block.type) {
    case 'text':
      return weigh(block.text);
    case 'image':
      return IMAGE_CHARS;
    case 'toolCall':
      return JSON.stringify(block.arguments ?? {}).length;
    case 'thinking':
      return weigh(block.thinking) + (scale.weighsSignatures ? weigh(block.thinkingSignature) : 0);
    case 'redacted_thinking':
      return scale.weighsSignatures ? weigh(block.thinking) + weigh(block.thinkingSignature) + weigh(block.data) : 0;
    default:
      return 0;
  }
}

/** A block is never changed, and is measured by several steps of every request that carries it. */
const measuredBlocks = new WeakMap<Scale, WeakMap<Block, number>>();

export function blockSize(block: Block, scale: Scale): number {
  if (block.type === 'text' && scale.weights.length === 0) return block.text?.length ?? 0;
  const known = measuredBlocks.get(scale) ?? new WeakMap<Block, number>();
  let size = known.get(block);
  if (size === undefined) {
    size = measureBlock(block, scale);
    measuredBlocks.set(scale, known.set(block, size));
  }
  return size;
}

/** In characters. A quarter of it estimates the tokens. */
export const contentSize = (message: Message, scale: Scale): number =>
  blocksOf(message.content).reduce((sum, block) => sum + blockSize(block, scale), 0);

/** What pruning takes the size to be: it does not look inside a summary. */
export const pruningSize = (message: Message, scale: Scale): number =>
  CHAT_ROLES.includes(message.role) ? contentSize(message, scale) : OTHER_ROLE_CHARS;

export const tokensIn = (chars: number): number => Math.ceil(chars / CHARS_PER_TOKEN);
