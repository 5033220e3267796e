import { t } from '../../model/language.ts';
import { type Block, blocksOf, isFailedResult, type Message } from '../../model/message.ts';
import type { Transcript } from '../../model/source.ts';
import type { Utterance } from '../../rules/turns/speakers.ts';
import { type HistoryItem, itemText } from '../history/history.ts';

/** How text and values are written: masked, or as they are. */
export interface Pen {
  text(text: string): string;
  json(value: unknown, indent?: number): string;
}

/** HTML, links and images, any of which a viewer might act on. */
const ACTIVE_MARKUP = /<[a-z/!?]|\]\(|\]:/i;

const withoutControls = (text: string): string =>
  text.replaceAll('\r\n', '\n').replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '\ufffd');

function fenced(text: string, language = 'text'): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longestRun + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** Quoted, so that no message can pass for a heading or another speaker. */
const prose = (text: string): string =>
  ACTIVE_MARKUP.test(text)
    ? fenced(text)
    : text
        .split(/\r?\n/)
        .map((one) => (one ? `> ${one}` : '>'))
        .join('\n');

const inline = (text: string, pen: Pen): string =>
  pen
    .text(text)
    .replace(/\s+/g, ' ')
    .replace(/[\\`*[\]<>&#]|\b_|_\b/g, '\\$&');

function blockParts(block: Block, pen: Pen): string[] {
  if (block.type === 'toolCall') {
    return [`Calls **${inline(block.name ?? t`a tool`, pen)}**:`, fenced(pen.json(block.arguments ?? {}, 2), 'json')];
  }
  if (block.type === 'thinking') return block.thinking ? ['*Thinking:*', prose(pen.text(block.thinking))] : [];
  if (block.type === 'text') return block.text?.trim() ? [prose(pen.text(block.text))] : [];
  return [`*(${inline(block.type, pen)} left out)*`];
}

function speakerName({ sender, speaker }: Utterance): string {
  const name = sender?.name ?? sender?.id ?? (speaker === 'unknown' || speaker === 'person' ? 'user' : speaker);
  return sender?.channel ? `${name} (${sender.channel})` : name;
}

function messageParts(item: HistoryItem, message: Message, pen: Pen): string[] {
  const time = item.time === undefined ? '' : ` · ${new Date(item.time).toJSON()?.replace(/\.\d+/, '')}`;
  const heading = (name: string): string => `## ${inline(name, pen)}${time}`;
  const blocks = blocksOf(message.content);
  const attachments = (): string[] => blocks.flatMap((block) => (block.type === 'text' ? [] : blockParts(block, pen)));
  if (item.utterances) {
    const said = item.utterances.flatMap((one) => [heading(speakerName(one)), prose(pen.text(one.text))]);
    return [...said, ...attachments()];
  }
  if (message.role === 'toolResult') {
    const title = `${isFailedResult(message) ? 'Error from' : 'Result of'} **${inline(message.toolName ?? t`a tool`, pen)}**:`;
    return [title, fenced(pen.text(itemText(item))), ...attachments()];
  }
  const failure = message.errorMessage ? ['*The call failed:*', prose(pen.text(message.errorMessage))] : [];
  return [heading(message.role), ...blocks.flatMap((block) => blockParts(block, pen)), ...failure];
}

const DIVIDERS = { compaction: 'Compacted', reset: 'Reset', note: 'Note', damage: 'Damaged line', message: '' };

function itemParts(item: HistoryItem, pen: Pen): string[] {
  const message = item.entry?.message;
  if (message) return messageParts(item, message, pen);
  const text = pen.text(itemText(item));
  return ['---', `**${DIVIDERS[item.kind]}**`, ...(text ? [prose(text)] : [])];
}

export const markdownTitle = ({ sessionKey, sessionId }: Transcript, pen: Pen): string =>
  withoutControls(`# ${inline(sessionKey ?? sessionId, pen)}\n\nSession id ${inline(sessionId, pen)}\n`);

export function markdownOf(item: HistoryItem, pen: Pen): string {
  const gap = item.behindGap ? ['---', '**A part of the history is missing here**'] : [];
  return withoutControls(`\n${[...itemParts(item, pen), ...gap].join('\n\n')}\n`);
}
