import type { InboundMessage } from '../control/backend.ts';

/** Who writes, and from where. Everyone here is invented. */
export type Voice = Omit<InboundMessage, 'text'>;

const direct = (channel: string, peerId: string, senderName: string): Voice => ({
  source: { channel, peerId, chatType: 'direct' },
  senderName,
});

const inRoom = (channel: string, peerId: string, senderId: string, senderName: string): Voice => ({
  source: { channel, peerId, chatType: 'group' },
  senderId,
  senderName,
});

export const CAST = {
  alice: direct('telegram', '123456789', 'Alice Chen'),
  bob: direct('whatsapp', '+15550100002', 'Bob Li'),
  carolOnTelegram: direct('telegram', '555000333', 'Carol Diaz'),
  carolOnDiscord: direct('discord', '740000000000000042', 'Carol'),
  wang: direct('telegram', '555000444', '王磊'),
  zhou: direct('telegram', '555000555', '周敏'),
  dana: inRoom('slack', 'incidents', 'U01', 'Dana'),
  eli: inRoom('slack', 'incidents', 'U02', 'Eli'),
  li: inRoom('feishu', 'release', 'ou_1', '李娜'),
  zhang: inRoom('feishu', 'release', 'ou_2', '张伟'),
  farah: inRoom('discord', 'support', '81', 'Farah'),
  gus: inRoom('discord', 'support', '82', 'Gus'),
  digest: { source: { kind: 'cron', id: 'digest' } },
  backup: { source: { kind: 'cron', id: 'backup-report' } },
  ci: { source: { kind: 'hook', id: 'ci' } },
  sensor: { source: { kind: 'node', id: 'rack-3' } },
} satisfies Record<string, Voice>;

/** The sessions that the tour visits. */
export const KEYS = {
  mixedUp: 'agent:main:dm:alice',
  incident: 'agent:main:slack:group:incidents',
  release: 'agent:main:feishu:group:release',
  support: 'agent:main:discord:group:support',
  rightlyLinked: 'agent:main:dm:carol',
} as const;

/** Bob's entry in Alice's link. */
export const WRONGLY_LINKED = 'whatsapp:+15550100002';
