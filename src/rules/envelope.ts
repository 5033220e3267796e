import { isRecord } from '../model/lenient.ts';

export interface Sender {
  id?: string;
  name?: string;
  username?: string;
  channel?: string;
}

/** One message as a person wrote it, and whatever its envelope says about them. */
export interface Unwrapped {
  text: string;
  sender?: Sender;
}

export const BATCH_HEADING = '[Queued messages while agent was busy]';
const BATCH_ITEM = /(?:^|\n)---\r?\nQueued #(\d+)(?: \(from ([^\n]*)\))?\r?\n/g;

const BLOCK_HEADING = String.raw`([A-Z][^\n(:]{0,60}?)(?: \(untrusted[^\n)]{0,60}\):|: ⟦openclaw:ctx⟧)`;
const BLOCK = new RegExp(String.raw`^${BLOCK_HEADING}\r?\n\`\`\`json\r?\n([^]*?)\r?\n\`\`\`(?:\r?\n)*`);
const FIRST_BLOCK = /^(?:Conversation info|Sender)(?: \(untrusted metadata\):|: ⟦openclaw:ctx⟧)\r?\n```json/m;
const SYSTEM_LINES = /^(?:System(?: \(untrusted\))?: [^\n]*\n+)+/;
const TIME_STAMP = /^\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,20}\] /;
const BRACKET_HEADER =
  /^\[(Telegram|WhatsApp|Discord|Slack|Signal|iMessage|Feishu|Matrix|Teams|LINE|WebChat) ([^\n]{1,300}?) (?:\+\d+\w )?(?:[A-Z][a-z]{2} )?\d{4}-\d\d-\d\d[ T][^\]\n]{0,30}\] ?/;

const asText = (value: unknown): string | undefined =>
  (typeof value === 'string' && value !== '') || typeof value === 'number' ? String(value) : undefined;

function parseObject(json: string): Record<string, unknown> {
  try {
    // An unquoted Discord id has more digits than a number keeps.
    const value: unknown = JSON.parse(json.replace(/("(?:sender_)?id":\s*)(\d{16,})/g, '$1"$2"'));
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
}

/** The transcript never names the channel, but most ids give it away. */
export function channelOfId(id: string | undefined): string | undefined {
  const shapes: [string, RegExp][] = [
    ['whatsapp', /^\+\d{6,15}$|@(s\.whatsapp\.net|lid)$/],
    ['discord', /^\d{17,20}$/],
    ['telegram', /^\d{5,13}$/],
    ['slack', /^[UW][A-Z0-9]{6,}$/],
    ['feishu', /^ou_/],
  ];
  return shapes.find(([, shape]) => shape.test(id ?? ''))?.[0];
}

function senderFromBlocks(
  conversation: Record<string, unknown>,
  described: Record<string, unknown>,
): Sender | undefined {
  const details = isRecord(conversation.sender) ? conversation.sender : described;
  const label = asText(conversation.sender);
  // 2026.2 puts the id in `sender` and has no `sender_id`.
  const labelIsId = channelOfId(label) !== undefined;
  const id =
    asText(conversation.sender_id) ?? asText(details.id) ?? asText(details.e164) ?? (labelIsId ? label : undefined);
  const name = asText(details.name) ?? (labelIsId ? undefined : label) ?? (id ? undefined : asText(details.label));
  const channel = /^([a-z]+):/.exec(asText(conversation.chat_id) ?? '')?.[1];
  const isChannel = channel !== undefined && !['user', 'channel', 'group', 'chat'].includes(channel);
  return id || name
    ? { id, name, username: asText(details.username), channel: isChannel ? channel : undefined }
    : undefined;
}

function unwrapBlocks(text: string): Unwrapped {
  const blocks = new Map<string, Record<string, unknown>>();
  let rest = text;
  for (let match = BLOCK.exec(rest); match; match = BLOCK.exec(rest)) {
    const [whole, heading = '', json = ''] = match;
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
  const channel = channelName.toLowerCase();
  const body = text.slice(header.length).replace(/\r?\n\[message_id: [^\]\n]*\]\s*$/, '');
  const signature = /\s\[from: ([^\]\n]{0,200}) \(([^()\s]+)\)\]\s*$/.exec(body);
  if (signature) {
    const said = body.slice(0, signature.index).replace(/^[^:\n]{1,100}: /, '');
    return { text: said, sender: { id: signature[2], name: signature[1], channel } };
  }
  const [, name, username, id = from] = /^(.*?)(?: \(@(\w+)\))?(?: user)? id:(\S+)/.exec(from) ?? [];
  const isRoom = /^-|@g\.us$/.test(id) || /\bchannel$/.test(name ?? '');
  return { text: body, sender: isRoom ? undefined : { id, name, username, channel } };
}

function channelOfSystemLine(text: string): string | undefined {
  return /^System[^\n]*?\] (Slack|Feishu)(?:\[[^\]\n]*\])? (?:DM|message)/m.exec(text)?.[1]?.toLowerCase();
}

/** Only the first envelope counts: anything later was typed, quoted or forwarded. */
function unwrapOne(stored: string): Unwrapped {
  const text = stored.replace(SYSTEM_LINES, '');
  const bracket = BRACKET_HEADER.exec(text);
  if (bracket) return unwrapBracket(bracket, text);
  const start = FIRST_BLOCK.exec(text)?.index;
  if (start === undefined) return { text: text.replace(TIME_STAMP, '') || stored };
  const { text: body, sender } = unwrapBlocks(text.slice(start));
  return {
    text: body,
    sender: sender && { ...sender, channel: sender.channel ?? channelOfSystemLine(stored.slice(0, 2000)) },
  };
}

/** The messages inside one stored user text: one, or several in a collected batch. */
export function unwrap(stored: string): Unwrapped[] {
  const text = stored.replace(SYSTEM_LINES, '').replace(TIME_STAMP, '');
  if (!text.startsWith(BATCH_HEADING)) return [unwrapOne(stored)];
  let expected = 1;
  const items = [...text.matchAll(BATCH_ITEM)].filter(([, number]) => Number(number) === expected && expected++);
  if (items.length === 0) return [{ text }];
  const overflow = text.slice(BATCH_HEADING.length, items[0]?.index).trim();
  const messages = items.map(({ 0: heading, 2: name, index }, position) => {
    const message = unwrapOne(text.slice(index + heading.length, items[position + 1]?.index).trimEnd());
    return { text: message.text, sender: message.sender ?? (name ? { name } : undefined) };
  });
  return overflow ? [{ text: overflow }, ...messages] : messages;
}
