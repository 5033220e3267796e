import type { Settings } from '../../config/schema.ts';
import { t } from '../../model/language.ts';
import { blocksOf, type Message, textBlock } from '../../model/message.ts';
import { QUOTED_CHAT } from '../envelope.ts';
import { kindOf } from '../keys.ts';
import { isHistory, rewriteEach, type Step } from './step.ts';
import { bindsThinkingToPrompt } from './thinking.ts';

const STAMP = /^\[[A-Za-z]{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]]*\] */;
const NEEDS_NO_STAMP = /^\[[^\n]{0,300}\d{4}-\d\d-\d\d \d\d:\d\d|^\[Inter-session message\]|Current time: |^\s*$/;
const METADATA_BLOCK =
  /^[A-Z][^\n(]{0,60}(?: \(untrusted[^\n)]{0,60}\):|: ⟦openclaw:ctx⟧)\n```json\n(?:(?!```)[^\n]*\n){0,2000}```\n*/gm;
const QUOTED_CHATS = new RegExp(QUOTED_CHAT, 'gm');

/** `rewrite` is told whether it has the message's first text. */
function mapTexts(message: Message, rewrite: (text: string, isFirst: boolean) => string): Message {
  // OpenClaw's note about an aborted turn goes out as if a person had written it.
  if (message.role !== 'user' && message.customType !== 'openclaw:turn-aborted') return message;
  const blocks = blocksOf(message.content);
  const first = blocks.findIndex(({ type }) => type === 'text');
  const content = blocks.map((block, at) =>
    block.type === 'text' ? { ...block, text: rewrite(block.text ?? '', at === first) } : block,
  );
  return content.some(({ text }, at) => text !== blocks[at]?.text) ? { ...message, content } : message;
}

const prefixed = (message: Message, prefix: string): Message =>
  mapTexts(message, (text, isFirst) => (isFirst ? prefix + text : text));

const afterStamp = (message: Message, block: string): Message =>
  mapTexts(message, (text, isFirst) => {
    const stamp = STAMP.exec(text)?.[0] ?? '';
    return isFirst && !text.startsWith(block, stamp.length) ? stamp + block + text.slice(stamp.length) : text;
  });

export const useSentTexts: Step = (messages) =>
  rewriteEach(messages, 'edited', t`is sent as the gateway rewrote it`, ({ message }) => {
    const { version, text } = message.__openclaw?.modelPromptProjection ?? {};
    if (version !== 1 || text === undefined) return undefined;
    const blocks = blocksOf(message.content);
    const first = blocks.findIndex(({ type }) => type === 'text');
    return { ...message, content: blocks.toSpliced(Math.max(0, first), first < 0 ? 0 : 1, textBlock(text)) };
  });

const formats = new Map<string | undefined, Intl.DateTimeFormat>();

function formatFor(timeZone: string | undefined): Intl.DateTimeFormat {
  const date = { weekday: 'short', year: 'numeric', month: '2-digit', day: '2-digit' } as const;
  const time = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23', timeZoneName: 'short' } as const;
  try {
    const format = formats.get(timeZone) ?? new Intl.DateTimeFormat('en-US', { ...date, ...time, timeZone });
    formats.set(timeZone, format);
    return format;
  } catch {
    // OpenClaw too takes the host's zone for one that it does not know.
    return formatFor(undefined);
  }
}

/** Formatting is slow, and each request of a session has the stamps of the one before it. */
const stamps = new Map<string, string>();
const MOST_STAMPS = 10_000;

function stampOf(time: number, timeZone: string | undefined): string {
  const key = `${time} ${timeZone}`;
  const known = stamps.get(key);
  if (known) return known;
  if (stamps.size >= MOST_STAMPS) stamps.clear();
  const parts = formatFor(timeZone).formatToParts(time);
  const { weekday, year, month, day, hour, minute, timeZoneName } = Object.fromEntries(
    parts.map(({ type, value }) => [type, value]),
  );
  const stamp = `[${weekday} ${year}-${month}-${day} ${hour}:${minute} ${timeZoneName}] `;
  stamps.set(key, stamp);
  return stamp;
}

const zoneOf = ({ agents }: Settings): string | undefined => agents?.defaults?.userTimezone?.trim() || undefined;

/** What the engine stores as a message's `localTime`. */
export const localTimeOf = (time: number, settings: Settings): string => stampOf(time, zoneOf(settings)).slice(1, -2);

/** The time is stored as it was first sent, so that no clock or time zone can change what the provider has cached. */
export const addLocalTimes: Step = (messages) =>
  rewriteEach(
    messages,
    'edited',
    t`gets its time in front`,
    ({ message }) => typeof message.localTime === 'string' && prefixed(message, `[${message.localTime}] `),
  );

function withoutMetadata(text: string): string {
  const bare = text.replace(STAMP, '');
  const stripped = bare.replace(METADATA_BLOCK, '').replace(QUOTED_CHATS, '');
  return stripped === bare ? bare : stripped.trimEnd().replace(STAMP, '');
}

export const stampTimes =
  ({ ofHistory }: { ofHistory: boolean }): Step =>
  (messages, setting) => {
    const timeZone = zoneOf(setting.settings);
    const keepsMetadata = bindsThinkingToPrompt(setting);
    return rewriteEach(messages, 'edited', t`gets its time in front, and loses stored metadata`, (pending) => {
      const { message } = pending;
      const isCleaned = isHistory(pending) && !keepsMetadata;
      return mapTexts(message, (text, isFirst) => {
        const body = isCleaned ? withoutMetadata(text) : text;
        if (!isFirst || (isCleaned && !ofHistory)) return body;
        if (NEEDS_NO_STAMP.test(text)) return isCleaned ? (STAMP.exec(text)?.[0] ?? '') + body : text;
        if (message.timestamp === undefined || NEEDS_NO_STAMP.test(body)) return body;
        return stampOf(message.timestamp, timeZone) + body;
      });
    });
  };

export const addSenderBlocks: Step = (messages) =>
  rewriteEach(messages, 'edited', t`gets its sender in front`, ({ message }) => {
    const { senderId: id, senderName: name, senderUsername: username } = message.__openclaw ?? {};
    const json = JSON.stringify({ sender: { id, name, username } });
    return (
      id !== undefined && afterStamp(message, `Conversation info: ⟦openclaw:ctx⟧\n\`\`\`json\n${json}\n\`\`\`\n\n`)
    );
  });

/** In a room the model has to know who is speaking. */
export const nameSpeakers: Step = (messages, { session }) =>
  rewriteEach(messages, 'edited', t`gets its speaker's name in front`, ({ message }) => {
    const name = message.__openclaw?.senderName?.replace(/\s+/g, ' ');
    return name !== undefined && kindOf(session.key, session.row) === 'group' && prefixed(message, `${name}: `);
  });
