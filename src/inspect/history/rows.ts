import { blocksOf, toolCallsOf } from '../../model/message.ts';
import { searchable } from '../../model/words.ts';
import { type HistoryItem, itemText } from './history.ts';

/** An item, with the results that answer its tool calls. */
export interface HistoryRow {
  item: HistoryItem;
  results: HistoryItem[];
}

/** A result joins its call only if it follows it at once, so nothing is shown out of order. */
export function historyRows(items: readonly HistoryItem[]): HistoryRow[] {
  const rows: HistoryRow[] = [];
  let unanswered = new Set<string | undefined>();
  for (const item of items) {
    const message = item.entry?.message;
    const isAnswer = message?.role === 'toolResult' && !item.behindGap && unanswered.delete(message.toolCallId);
    if (isAnswer) rows.at(-1)?.results.push(item);
    else {
      rows.push({ item, results: [] });
      const ids = message && !item.behindGap ? toolCallsOf(message).map(({ id }) => id) : [];
      unanswered = new Set(ids.filter((id) => id && ids.indexOf(id) === ids.lastIndexOf(id)));
    }
  }
  return rows;
}

/** Whether the item holds the text, in what is shown or in what is folded away. */
export function holdsText(item: HistoryItem, sought: string): boolean {
  const hidden = blocksOf(item.entry?.message?.content).map(
    (block) => block.thinking ?? (block.name && `${block.name} ${JSON.stringify(block.arguments)}`),
  );
  const senders = item.utterances?.map(({ sender }) => sender?.name) ?? [];
  return [itemText(item), ...hidden, ...senders].some((text) => text && searchable(text).includes(searchable(sought)));
}
