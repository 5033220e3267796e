import { hash } from 'node:crypto';
import { t } from '../../model/language.ts';
import { isRecord } from '../../model/lenient.ts';
import { type Block, type Content, type Message, textOf } from '../../model/message.ts';
import type { Spot } from '../../rules/turns/turn.ts';
import type { ToolLoop } from './digest.ts';

const LEAST_REPEATS = 10;
const MOST_COUNTED = 10_000;

interface ToolCall {
  block: Block;
  spot: Spot;
  result?: Content;
}

const withSortedKeys = (_key: string, value: unknown): unknown =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

function fingerprintOf({ block, result }: ToolCall): string | undefined {
  try {
    return hash('sha1', JSON.stringify([block.name, block.arguments], withSortedKeys) + textOf(result), 'base64');
  } catch {
    // Arguments that nest too deeply to be written out.
    return undefined;
  }
}

/** Counts the tool calls of one turn that have the same name, arguments and result. */
export class ToolRepeats {
  loop?: Omit<ToolLoop, 'tokens'>;
  private open?: ToolCall[];
  /** Few turns have enough calls to hold a loop, so nothing is hashed before one has. */
  private uncounted?: ToolCall[];
  private counts?: Map<string | undefined, { first: Spot; count: number }>;

  /** A reply without calls ends the turn. */
  addCalls(blocks: readonly Block[], spot: Spot): void {
    if (blocks.length === 0) this.uncounted = undefined;
    this.open = blocks.length === 0 ? undefined : blocks.map((block) => ({ block, spot }));
  }

  addResult({ toolCallId, content }: Message): void {
    const index = this.open?.findIndex(({ block }) => block.id === toolCallId) ?? -1;
    const [call] = index < 0 ? [] : (this.open?.splice(index, 1) ?? []);
    if (!call) return;
    call.result = content;
    this.uncounted ??= [];
    if (this.uncounted.push(call) < LEAST_REPEATS && !this.counts) return;
    for (const one of this.uncounted.splice(0)) this.count(one);
  }

  private count(call: ToolCall): void {
    const fingerprint = fingerprintOf(call);
    if (fingerprint === undefined) return;
    this.counts ??= new Map();
    if (this.counts.size >= MOST_COUNTED) this.counts.clear();
    const { first, count } = this.counts.get(fingerprint) ?? { first: call.spot, count: 0 };
    this.counts.set(fingerprint, { first, count: count + 1 });
    if (count + 1 >= Math.max(LEAST_REPEATS, this.loop?.count ?? 0)) {
      this.loop = { first, count: count + 1, tool: call.block.name ?? t`a tool`, lastAt: call.spot.at };
    }
  }
}
