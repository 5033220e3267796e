import type { Entry } from '../model/entry.ts';
import { type Message, textOf } from '../model/message.ts';
import { channelOfId, type Sender, unwrap } from './envelope.ts';

/** `unknown` is someone on a channel, or the operator: the release did not record which. */
export type Speaker = 'person' | 'operator' | 'heartbeat' | 'cron' | 'agent' | 'system' | 'unknown';

export interface Utterance {
  speaker: Speaker;
  /** Without its envelope. */
  text: string;
  sender?: Sender;
  /** The channel is a guess from the shape of the sender's id. */
  channelInferred?: boolean;
}

const OPERATOR_CLIENTS = /^(cli|gateway-client|webchat(-ui)?|openclaw-(control-ui|tui|macos|ios|android))$/;

const AUTOMATIC_TEXTS: [Speaker, RegExp][] = [
  ['cron', /^\[cron:/],
  ['heartbeat', /^(Read HEARTBEAT\.md|\[OpenClaw heartbeat poll\])|\bHEARTBEAT_OK\b/],
  ['agent', /^\[Subagent (Context|Task)\]/],
  [
    'system',
    /^(\[Queue overflow\]|A new session was started|Pre-compaction memory flush|Continue the OpenClaw runtime event)/,
  ],
];

function recordedSender({ __openclaw: record }: Message): Sender | undefined {
  if (record?.senderId === undefined && record?.senderName === undefined) return undefined;
  return {
    id: record.senderId?.toString(),
    name: record.senderName,
    username: record.senderUsername,
    channel: record.transport?.channel ?? record.senderIdentity?.pluginId,
  };
}

function speakerOf(message: Message, text: string, sender: Sender | undefined): Speaker {
  const { provenance, __openclaw: record } = message;
  if (provenance?.kind === 'inter_session') return 'agent';
  if (provenance?.kind && provenance.kind !== 'external_user') {
    const source = `${provenance.kind} ${provenance.sourceTool}`;
    return source.includes('cron') ? 'cron' : source.includes('heartbeat') ? 'heartbeat' : 'system';
  }
  if (OPERATOR_CLIENTS.test(sender?.id ?? sender?.name ?? '')) return 'operator';
  if (sender?.id && sender.id !== 'heartbeat') return 'person';
  const automatic = AUTOMATIC_TEXTS.find(([, shape]) => shape.test(text))?.[0];
  if (automatic) return automatic;
  if (sender) return 'person';
  return record?.transport?.clients || message.idempotencyKey ? 'operator' : 'unknown';
}

export const isRuntimeContext = (entry: Entry): boolean => entry.customType === 'openclaw.runtime-context';

/** Who said what in a user message. 2026.5 puts the envelope in the `next` entry. */
export function utterancesOf(message: Message, next?: Entry): Utterance[] {
  const stored = textOf(message.content);
  const recorded = recordedSender(message);
  // With the sender on record there is no envelope, and whatever looks like one was typed.
  const parts = recorded?.id && recorded.channel ? [{ text: stored }] : unwrap(stored);
  const beside = next && isRuntimeContext(next) ? unwrap(textOf(next.content))[0]?.sender : undefined;
  return parts.map(({ text, sender: enveloped }) => {
    const sender = parts.length > 1 ? enveloped : (recorded ?? beside ?? enveloped);
    const speaker = speakerOf(message, text, sender);
    if (speaker !== 'person') return { speaker, text };
    const guess = sender?.channel ? undefined : channelOfId(sender?.id);
    return {
      speaker,
      text,
      sender: guess ? { ...sender, channel: guess } : sender,
      channelInferred: guess !== undefined,
    };
  });
}
