import type { Settings } from '../config/schema.ts';
import { t } from '../model/language.ts';
import { fold } from '../model/lenient.ts';
import type { Row } from '../model/session.ts';
import { kindOf, restOfKey } from './keys.ts';
import type { Profile } from './profiles/profile.ts';

export interface SendDecision {
  decision: 'allow' | 'deny';
  reason: string;
  /** Absent when the session's own override or the default decided. */
  setting?: string;
  /** An allowed send still needs the operator's yes. */
  needsPermission: boolean;
}

interface KeyShape {
  channel?: string;
  chatType?: string;
}

const chatTypeNamed = (word: string | undefined): string | undefined =>
  word === 'dm' ? 'direct' : ['direct', 'group', 'channel'].find((type) => type === word);

const DISCORD_LEGACY = /^discord:(?:[^:]+:)?guild-[^:]+:channel-[^:]+$/;

function shapesOf(rest: string): KeyShape[] {
  const parts = rest.split(':');
  const typeAt = (index: number): string | undefined =>
    parts.slice(0, index + 2).filter(Boolean).length === index + 2 ? chatTypeNamed(parts[index]) : undefined;
  const legacy = /^(?:whatsapp:)?[^:]+@g\.us$/.test(rest) ? 'group' : DISCORD_LEGACY.test(rest) ? 'channel' : undefined;
  const shapes = [
    { chatType: typeAt(0) },
    { channel: parts[0], chatType: typeAt(1) },
    { channel: parts[0], chatType: typeAt(2) },
    { chatType: legacy },
  ];
  return shapes.filter(({ chatType }) => chatType);
}

function guessShape(rest: string): KeyShape {
  const parts = rest.split(':').filter(Boolean);
  const word = ['group', 'channel', 'direct', 'dm'].find((type) => parts.includes(type));
  const isRoom = parts.length >= 3 && (parts[1] === 'group' || parts[1] === 'channel');
  return {
    channel: isRoom ? parts[0] : undefined,
    chatType: chatTypeNamed(word) ?? (DISCORD_LEGACY.test(rest) ? 'channel' : undefined),
  };
}

function channelOfRow(row: Row, { send }: Profile): string {
  if (send.rowChannel === 'channel') return fold(row.channel) || fold(row.lastChannel);
  if (row.delivery) return row.delivery.kind === 'external' ? fold(row.delivery.context?.channel) : '';
  const channel = fold(row.lastChannel) || fold(row.channel);
  return channel === 'webchat' ? '' : channel;
}

/** Whether the operator or an agent may send to this session. Inbound messages always arrive. */
export function decideSend(
  { key, row }: { key: string; row: Row },
  settings: Settings,
  profile: Profile,
): SendDecision {
  const policy = settings.session?.sendPolicy;
  const decide = (decision: SendDecision['decision'], reason: string, setting?: string): SendDecision => ({
    decision,
    reason,
    setting: setting && `session.sendPolicy${setting}`,
    needsPermission: decision === 'allow' && policy?.requirePermission === true,
  });
  const override = fold(row.sendPolicy);
  if (override === 'deny') return decide('deny', t`the session's own sendPolicy is deny (/send off)`);
  const kind = kindOf(key, row);
  if (policy?.allowedTargets && !policy.allowedTargets.includes(kind)) {
    return decide('deny', t`${kind} sessions are not among the allowed targets`, '.allowedTargets');
  }
  if (override === 'allow') return decide('allow', t`the session's own sendPolicy is allow (/send on)`);
  if (!policy) return decide('allow', t`no send policy is set`);

  const rest = fold(restOfKey(key.trim()));
  const shapes = profile.send.parsesKeyShapes ? shapesOf(rest) : [guessShape(rest)];
  if (shapes.length > 1) return decide('deny', t`the key can be read in two ways, which any session.sendPolicy denies`);
  const channel = channelOfRow(row, profile) || shapes[0]?.channel;
  const chatType = chatTypeNamed(fold(row.chatType)) ?? shapes[0]?.chatType;

  const matching = (policy.rules ?? []).flatMap(({ action, match = {} }, index) => {
    const holds =
      (!fold(match.channel) || fold(match.channel) === channel) &&
      (!fold(match.chatType) || chatTypeNamed(fold(match.chatType)) === chatType) &&
      fold(key).startsWith(fold(match.rawKeyPrefix)) &&
      [fold(key), rest].some((text) => text.startsWith(fold(match.keyPrefix)));
    return holds ? [{ action, index }] : [];
  });
  const rule = matching.find(({ action }) => action === 'deny') ?? matching[0];
  if (rule) return decide(rule.action, t`rule ${rule.index + 1} matches`, `.rules.${rule.index}`);
  return decide(policy.default ?? 'allow', t`no rule matches`, policy.default && '.default');
}
