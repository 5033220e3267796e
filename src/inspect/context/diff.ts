import { type Block, blocksOf, type Message } from '../../model/message.ts';

export interface Stretch {
  kind: 'kept' | 'cut' | 'added';
  text: string;
}

/** Less than this in common is a coincidence. */
const SHORTEST_MATCH = 12;

function blockText(block: Block): string {
  if (block.type === 'text') return block.text ?? '';
  if (block.type === 'thinking') return `[thinking] ${block.thinking ?? ''}`;
  return block.type === 'toolCall' ? `[call] ${block.name} ${JSON.stringify(block.arguments)}` : `[${block.type}]`;
}

const fullText = (message: Message | undefined): string => blocksOf(message?.content).map(blockText).join('\n');

/** The greatest length up to `most` that `fits`, given that all shorter ones then fit too. */
function longest(most: number, fits: (length: number) => boolean): number {
  let [low, high] = [0, most];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low === most || low >= SHORTEST_MATCH ? low : 0;
}

/** Every step keeps a message's start, its end, both or neither, so two searches do the work of a general diff. */
export function diffOf(stored: Message | undefined, sent: Message | undefined): Stretch[] {
  const [before, after] = [fullText(stored), fullText(sent)];
  const head = longest(before.length, (length) => after.startsWith(before.slice(0, length)));
  const [rest, sentRest] = [before.slice(head), after.slice(head)];
  const tail = rest.slice(rest.length - longest(rest.length, (length) => sentRest.includes(rest.slice(-length))));
  const tailAt = sentRest.lastIndexOf(tail);
  const stretches: Stretch[] = [
    { kind: 'kept', text: before.slice(0, head) },
    { kind: 'cut', text: rest.slice(0, rest.length - tail.length) },
    { kind: 'added', text: sentRest.slice(0, tailAt) },
    { kind: 'kept', text: tail },
    { kind: 'added', text: sentRest.slice(tailAt + tail.length) },
  ];
  return stretches.filter(({ text }) => text !== '');
}
