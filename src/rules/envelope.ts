import { isRecord, own, parseJson } from '../model/lenient.ts';

export interface Sender {
  id?: string;
  name?: string;
  username?: string;
  channel?: string;
  /** A client of the gateway, such as web chat, and not someone on a channel. */
  isClient?: boolean;
}

/** One message as a person wrote it, and whatever its envelope says about them. */
interface Unwrapped {
  text: string;
  sender?: Sender;
}

/**
 * Where an envelope may be. Releases that store one let plugins put text in front of it. In those that do not,
 * text in front shows that the envelope was pasted.
 */
export type Placement = 'anywhere' | 'leading' | 'nowhere';

export const BATCH_HEADING = '[Queued messages while agent was busy]';
const BATCH_ITEM = /(?:^|\n)---\r?\nQueued #(\d+)(?: \(from ([^\r\n]*)\))?\r?\n/g;

const BLOCK_HEADING = String.raw`((?:Conversation|Sender|Thread|Replied|Reply|Forwarded|Chat|Location)[a-z ]{0,40}?)(?: \(untrusted[^\n)]{0,60}\):|: ⟦openclaw:ctx⟧)`;
const BLOCK = new RegExp(String.raw`^${BLOCK_HEADING}\r?\n\`\`\`json\r?\n([^]*?)\r?\n\`\`\`(?:\r?\n)*`);
const QUOTE_HEADING = String.raw`(?:(?:Conversation context|Chat history since last reply) \([^\n)]{0,100}\)|[^\n(]{1,80} \((?:untrusted, )?chronological[^\n)]{0,100}\)):(?: ⟦openclaw:ctx⟧)?`;
/** Earlier lines of the chat, which OpenClaw quotes in front of a message. An empty line ends them. */
export const QUOTED_CHAT = new RegExp(String.raw`^${QUOTE_HEADING}(?:\r?\n[^\r\n]+){1,2000}(?:\r?\n)*`);
/** The same in releases that give each quoted line a bracket header of its own. */
const QUOTED_BRACKETS =
  /^\[Chat messages since your last reply - for context\]\r?\n.*?\n\[Current message - respond to this\]\r?\n/s;
const STAMP = String.raw`\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,20}\] `;
const TIME_STAMP = new RegExp(`^${STAMP}`);
const SYSTEM_LINES = /^System(?: \(untrusted\))?: \[[^\n]*\n\s*(?:System(?: \(untrusted\))?:[^\n]*\n\s*)*/;
const CHANNEL_NAMES =
  'Telegram|WhatsApp|Discord|Slack|Signal|iMessage|BlueBubbles|Feishu|Matrix|Mattermost|(?:Microsoft )?Teams|Google Chat|Nextcloud Talk|LINE|Zalo(?: Personal)?|IRC|Nostr|Twitch|Tlon|WebChat';
/** Where a channel's id is not its name in lower case. */
const CHANNEL_IDS = {
  Teams: 'msteams',
  'Microsoft Teams': 'msteams',
  'Google Chat': 'googlechat',
  'Nextcloud Talk': 'nextcloud-talk',
  'Zalo Personal': 'zalouser',
};
const BRACKET = String.raw`\[(${CHANNEL_NAMES}) ([^\n]{1,300}?) (?:\+\d+[smhd] )?(?:[A-Z][a-z]{2} )?\d{4}-\d\d-\d\d[ T][^\]\n]{0,30}\] ?`;
const BRACKET_HEADER = new RegExp(`^${BRACKET}`);
const FIRST_BLOCK = String.raw`(?:Conversation info|Sender)(?: \(untrusted metadata\):|: ⟦openclaw:ctx⟧)\r?\n\`\`\`json`;
const BATCH_START = BATCH_HEADING.replace(/[[\]]/g, '\\$&');
const ENVELOPE_START = new RegExp(`^(?:${STAMP})?(?:${FIRST_BLOCK}|${BRACKET}|${BATCH_START})`, 'm');
/** Plugins fence what they add, as in `<relevant-memories>`. */
const FENCED_TEXT = /^(?:<([\w-]+)[^>\n]*>.*?<\/\1>\s*)+/s;

const asText = (value: unknown): string | undefined =>
  (typeof value === 'string' && value !== '') || typeof value === 'number' ? String(value) : undefined;

function parseObject(json: string): Record<string, unknown> {
  // An unquoted Discord id has more digits than a number keeps.
  const value = parseJson(json.replace(/("(?:sender_)?id":\s*)(\d{16,})/g, '$1"$2"'));
  return isRecord(value) ? value : {};
}

const ID_SHAPES: [string, RegExp][] = [
  ['whatsapp', /^\+\d{6,15}$|@(s\.whatsapp\.net|c\.us|lid)$/],
  ['discord', /^\d{17,20}$/],
  ['telegram', /^\d{5,13}$/],
  ['slack', /^[UW][A-Z0-9]{6,}$/],
  ['feishu', /^ou_/],
  ['matrix', /^@[^\s:]+:\S+$/],
  ['imessage', /^[\w.+-]+@[\w-]+\.[\w.-]+$/],
];

/** Whether `channelOfId` would recognise this channel's ids. */
export const hasKnownIds = (channel: string): boolean => ID_SHAPES.some(([name]) => name === channel);

/** The transcript never names the channel, but most ids give it away. */
export function channelOfId(id: string | undefined): string | undefined {
  return ID_SHAPES.find(([, shape]) => shape.test(id ?? ''))?.[0];
}

const asId = (text: string | undefined): string | undefined => (channelOfId(text) ? text : undefined);

function senderFromBlocks(
  conversation: Record<string, unknown>,
  described: Record<string, unknown>,
): Sender | undefined {
  const details = isRecord(conversation.sender) ? conversation.sender : described;
  const label = asText(conversation.sender);
  // 2026.2 puts the id in `sender` and has no `sender_id`.
  const id = asText(conversation.sender_id) ?? asText(details.id) ?? asText(details.e164) ?? asId(label);
  const name = asText(details.name) ?? (label === id ? undefined : label) ?? (id ? undefined : asText(details.label));
  if (!id && !name) return undefined;
  const prefix = /^([a-z]+):/.exec(asText(conversation.chat_id) ?? '')?.[1] ?? 'chat';
  const channel = ['user', 'channel', 'group', 'chat'].includes(prefix) ? undefined : prefix;
  const namesClient = label === undefined ? conversation.sender === undefined : described.id !== undefined;
  const isClient = conversation.sender_id === undefined && namesClient && !asId(id);
  return { id, name, username: asText(details.username), channel, ...(isClient && { isClient }) };
}

function unwrapBlocks(text: string): Unwrapped {
  const blocks = new Map<string, Record<string, unknown>>();
  let rest = text;
  const next = (): RegExpExecArray | null => BLOCK.exec(rest) ?? QUOTED_CHAT.exec(rest);
  for (let match = next(); match; match = next()) {
    const [whole, heading = whole.slice(0, whole.indexOf('\n')), json = ''] = match;
    // A heading that comes twice, or out of order, was typed by the sender.
    if (blocks.has(heading) || (heading === 'Conversation info' && blocks.size > 0)) break;
    blocks.set(heading, parseObject(json));
    rest = rest.slice(whole.length);
  }
  const sender = senderFromBlocks(blocks.get('Conversation info') ?? {}, blocks.get('Sender') ?? {});
  const body = rest.replace(TIME_STAMP, '');
  const withoutId = body.replace(/^\[message_id: [^\]\n]*\]\r?\n/, '');
  const speaker = `${sender?.name ?? sender?.id}: `;
  return {
    text: withoutId !== body && withoutId.startsWith(speaker) ? withoutId.slice(speaker.length) : withoutId,
    sender,
  };
}

function unwrapBracket([header, channelName = '', from = '']: RegExpExecArray, text: string): Unwrapped {
  const channel = own(CHANNEL_IDS, channelName) ?? channelName.toLowerCase();
  const body = text.slice(header.length).replace(/\r?\n\[message_id: [^\]\n]*\]\s*$/, '');
  // The last `id:` is the channel's. An earlier one is part of a name that the sender chose.
  const [, label = from, id = asId(from)] = /^(.*) id:(\S+)/.exec(from) ?? /^(.*) \(?(\+\d{6,15})\)?$/.exec(from) ?? [];
  const hasNamedRooms = ['discord', 'slack', 'mattermost', 'matrix', 'msteams', 'irc'].includes(channel);
  const isRoom = /^-|@g\.us$/.test(id ?? from) || (hasNamedRooms && /(^| )#| channel$/.test(label));
  if (!isRoom) {
    const [, name, username] = /^(.*?)(?: \(@(\w+)\))?(?: user)?$/.exec(label) ?? [];
    const sender = { id, name: name === id ? undefined : name, username, channel };
    return { text: body, sender: channel === 'webchat' ? { ...sender, isClient: true } : sender };
  }
  const signature = /\s\[from: ([^\]\n]{0,200}) \(([^()\s]+)\)\]\s*$/.exec(body);
  if (!signature) return { text: body };
  const said = body.slice(0, signature.index).replace(/^[^:\n]{1,100}: /, '');
  return { text: said, sender: { id: signature[2], name: signature[1], channel } };
}

/** Slack and Feishu announce a direct message in a system line. The last one is this message's. */
function announcedSender(systemLines: string): Sender | undefined {
  const announcement =
    /^System[^\]\n]*\] (Slack|Feishu)(?:\[[^\]\n]*\])? DM (?:from|\|) ([^\n]{1,200}?)(?::|$| \[msg:)/gm;
  const [, channel, who] = [...systemLines.matchAll(announcement)].at(-1) ?? [];
  if (who === undefined) return undefined;
  const [, name = who, id = asId(who)] = /^(.*) \((ou_\w+)\)$/.exec(who) ?? [];
  return { id, name: name === id ? undefined : name, channel: channel?.toLowerCase() };
}

/** The text from its first envelope on. Anything later that looks like one was typed, quoted or forwarded. */
function fromEnvelope(text: string, placement: Placement): string | undefined {
  // Every envelope holds one of these, and most texts neither.
  if (!text.includes('[') && !text.includes('```json')) return undefined;
  const rest = text
    .replace(SYSTEM_LINES, '')
    .replace(FENCED_TEXT, '')
    .replace(SYSTEM_LINES, '')
    .replace(QUOTED_BRACKETS, '');
  const start = ENVELOPE_START.exec(rest)?.index;
  // A time stamp opens what the operator typed, so no plugin's text comes after it.
  const mayFollowText = placement === 'anywhere' && !TIME_STAMP.test(rest);
  if (start === undefined || (start > 0 && !mayFollowText)) return undefined;
  return rest.slice(start).replace(TIME_STAMP, '');
}

function unwrapOne(stored: string, placement: Placement): Unwrapped {
  const systemLines = SYSTEM_LINES.exec(stored)?.[0] ?? '';
  const text = stored.slice(systemLines.length);
  const bare = { text: text.replace(TIME_STAMP, '') || stored };
  if (placement === 'nowhere') return bare;
  const enveloped = fromEnvelope(text, placement);
  const bracket = enveloped === undefined ? null : BRACKET_HEADER.exec(enveloped);
  const message: Unwrapped =
    enveloped === undefined ? bare : bracket ? unwrapBracket(bracket, enveloped) : unwrapBlocks(enveloped);
  const announced = systemLines ? announcedSender(systemLines) : undefined;
  if (!announced || message.sender?.isClient) return message;
  const { id = announced.id, name = announced.name, username, channel } = message.sender ?? {};
  const isSameMessage = id === announced.id || name === announced.name;
  const sender = { id, name, username, channel: channel ?? (isSameMessage ? announced.channel : undefined) };
  return { text: message.text, sender };
}

/** The messages inside one stored user text: one, or several in a collected batch. */
export function unwrap(stored: string, placement: Placement = 'anywhere'): Unwrapped[] {
  const text = stored.includes(BATCH_HEADING) ? fromEnvelope(stored, placement) : undefined;
  if (!text?.startsWith(BATCH_HEADING)) return [unwrapOne(stored, placement)];
  let expected = 1;
  const items = [...text.matchAll(BATCH_ITEM)].filter(([, number]) => Number(number) === expected && expected++);
  if (items.length === 0) return [{ text }];
  const overflow = text.slice(BATCH_HEADING.length, items[0]?.index).trim();
  const messages = items.map(({ 0: heading, 2: name, index }, position) => {
    const message = unwrapOne(text.slice(index + heading.length, items[position + 1]?.index).trimEnd(), placement);
    return { text: message.text, sender: message.sender ?? (name ? { name } : undefined) };
  });
  return overflow ? [{ text: overflow }, ...messages] : messages;
}
