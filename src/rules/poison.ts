import { t } from '../model/language.ts';
import { type Block, blocksOf, isThinking, type Message, textBlock } from '../model/message.ts';
import { faultBesideHistory } from '../model/provider-error.ts';

// What in a stored message makes a provider refuse every request that replays it.

export const POISONS = {
  'empty-tool-id': t`a tool call with an empty id`,
  image: t`an image that the provider refuses`,
  thinking: t`thinking whose signature is no longer accepted`,
} as const;

export type Poison = keyof typeof POISONS;

/** Anthropic's limit, in characters of base64. */
const LARGEST_IMAGE = 5 * 2 ** 20;
const IMAGE_REMOVED = '[An image was removed here, because the provider refused it.]';

const isImage = ({ type }: Block): boolean => type === 'image';
const isOversized = (block: Block): boolean => isImage(block) && (block.data?.length ?? 0) > LARGEST_IMAGE;
const lacksId = ({ type, id }: Block): boolean => type === 'toolCall' && !id?.trim();

/** What the provider's error blames. Only then is an ordinary image, or thinking, taken for the cause. */
export interface Blame {
  images: boolean;
  thinking: boolean;
}

export const blameIn = (error: string): Blame =>
  faultBesideHistory(error)
    ? { images: false, thinking: false }
    : {
        images: /image/i.test(error),
        thinking: /signature|thinking\W{0,2} block|redacted_thinking|different conversation/i.test(error),
      };

export const holdsImage = ({ content }: Message): boolean => blocksOf(content).some(isImage);
export const holdsOversizedImage = ({ content }: Message): boolean => blocksOf(content).some(isOversized);

function poisonOf(block: Block, blame: Blame): Poison | undefined {
  if (lacksId(block)) return 'empty-tool-id';
  if (isOversized(block) || (blame.images && isImage(block))) return 'image';
  return blame.thinking && isThinking(block) ? 'thinking' : undefined;
}

export const poisonsIn = ({ content }: Message, blame: Blame): Poison[] =>
  blocksOf(content).flatMap((block) => poisonOf(block, blame) ?? []);

/** The blocks without their poison. A call gets the id that `newId` gives. */
export function cleanedBlocks(blocks: readonly Block[], blame: Blame, newId: () => string): Block[] {
  const cleaned = blocks.flatMap((block) => {
    const poison = poisonOf(block, blame);
    if (poison === 'empty-tool-id') return { ...block, id: newId() };
    return poison === 'image' ? textBlock(IMAGE_REMOVED) : poison ? [] : block;
  });
  return cleaned.length > 0 ? cleaned : [textBlock('[Thinking was removed here.]')];
}
