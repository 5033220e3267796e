import type { Entry } from '../../model/entry.ts';
import { type Message, textOf } from '../../model/message.ts';
import { BATCH_HEADING, channelOfId, type Placement, type Sender, unwrap } from '../envelope.ts';
import type { Profile } from '../profiles/profile.ts';
import { BARE_TEXT_SINCE } from '../profiles/senders.ts';
import { HEARTBEAT_REPLY } from './calls.ts';

/** `unknown` is someone on a channel, or the operator: the release did not record which. */
export type Speaker = 'person' | 'operator' | 'heartbeat' | 'cron' | 'agent' | 'system' | 'unknown';

export interface Utterance {
  speaker: Speaker;
  /** Without its envelope. */
  text: string;
  sender?: Sender;
  /** The channel is a guess from the shape of the sender's id. */
  channelInferred?: boolean;
  /** The envelope dates from when releases had stopped storing them. Beside turns that have none, it was pasted. */
  mayBePasted?: boolean;
}

const OPERATOR_CLIENTS = /^(cli|gateway-(client|owner)|webchat(-ui)?|openclaw-(control-ui|tui|macos|ios|android))$/;

const EVENT_SENDERS = /^(heartbeat|cron-event|exec-event)$/;
/** These count even inside an envelope, since a scheduled turn borrows the last sender's. */
const SCHEDULED_TEXTS: [Speaker, RegExp][] = [
  ['cron', /^\[cron:[\w-]/],
  ['heartbeat', /^(Read HEARTBEAT\.md if it exists|\[OpenClaw heartbeat poll\])/],
];

export const AFTER_RESTART = /^\[System\] Your previous turn was interrupted/;

const AUTOMATIC_TEXTS: [Speaker, RegExp][] = [
  ...SCHEDULED_TEXTS,
  ['system', AFTER_RESTART],
  ['heartbeat', /^Read HEARTBEAT\.md/i],
  ['heartbeat', /HEARTBEAT_OK\b(?<=\b(?:[Rr]eply|[Rr]espond|[Aa]nswer)\b[^\n]{0,20}\bHEARTBEAT_OK)/],
  ['agent', /^\[(Subagent (Context|Task)|Inter-session message)\]/],
  [
    'system',
    /^(\[Queue overflow\]|A new session was started|Pre-compaction memory flush|Continue the OpenClaw runtime event)/,
  ],
  // Events with no message after them, and the line that OpenClaw ends its own prompts with.
  ['system', /^System(?: \(untrusted\))?: \[|\nCurrent time: \w+, \w+ \d+\w\w, \d{4}/],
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
  const who = sender?.id ?? sender?.name ?? '';
  if (record?.senderIdentity?.type === 'profile') return 'operator';
  if (record?.senderId !== undefined) return OPERATOR_CLIENTS.test(who) ? 'operator' : 'person';
  const isEvent = EVENT_SENDERS.test(who);
  const automatic = (sender && !isEvent ? SCHEDULED_TEXTS : AUTOMATIC_TEXTS).find(([, shape]) => shape.test(text));
  if (automatic || isEvent) return automatic?.[0] ?? 'heartbeat';
  if (sender) return sender.isClient || OPERATOR_CLIENTS.test(who) ? 'operator' : 'person';
  return record?.transport?.clients || message.idempotencyKey ? 'operator' : 'unknown';
}

export const isRuntimeContext = ({ customType }: Entry | Message): boolean => customType === 'openclaw.runtime-context';

export const isHuman = (speaker: Speaker): boolean =>
  speaker === 'person' || speaker === 'operator' || speaker === 'unknown';

function placementIn(message: Message, stored: string, profile: Profile | undefined): Placement {
  // With the sender on record there is no envelope, and whatever looks like one was typed.
  if (message.__openclaw) return 'nowhere';
  if (SCHEDULED_TEXTS.some(([, shape]) => shape.test(stored))) return 'leading';
  const isOld = (message.timestamp ?? 0) < BARE_TEXT_SINCE;
  return isOld || profile?.senders.storesEnvelopes ? 'anywhere' : 'leading';
}

/** Who said what in a user message. 2026.5 puts the envelope in the `next` entry. */
export function utterancesOf(message: Message, next?: Entry, profile?: Profile): Utterance[] {
  const stored = textOf(message.content);
  const recorded = recordedSender(message);
  const beside = next && isRuntimeContext(next) ? unwrap(textOf(next.content))[0]?.sender : undefined;
  // The next entry speaks for one message, so those of a batch keep their own envelopes.
  const placement = beside && !stored.startsWith(BATCH_HEADING) ? 'nowhere' : placementIn(message, stored, profile);
  const parts = recorded?.id && recorded.channel ? [{ text: stored }] : unwrap(stored, placement);
  return parts.map(({ text, sender: enveloped }) => {
    const sender = parts.length > 1 && enveloped ? enveloped : (recorded ?? beside ?? enveloped);
    const speaker = speakerOf(message, text, sender);

    if (speaker !== 'person') return { speaker, text };
    const guess = sender?.channel ? undefined : channelOfId(sender?.id);
    return {
      speaker,
      text,
      sender: guess ? { ...sender, channel: guess } : sender,
      channelInferred: guess !== undefined,
      mayBePasted: placement === 'leading' && !beside,
    };
  });
}

/** The heartbeat's prompt can be configured, but its answer cannot. */
export const withHeartbeats = (utterances: readonly Utterance[], reply: Message): readonly Utterance[] =>
  textOf(reply.content) === HEARTBEAT_REPLY
    ? utterances.map((one) => (one.speaker === 'unknown' ? { speaker: 'heartbeat', text: one.text } : one))
    : utterances;
