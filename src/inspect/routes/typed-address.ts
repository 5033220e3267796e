import { type Address, CHAT_TYPES } from '../../model/session.ts';

export const ADDRESS_SYNTAX = 'CHANNEL PEER [group|channel] [account=A] [thread=T] [guild=G] [team=T]';

/** `telegram 123`, `telegram:123` or `slack C1 channel thread=17`. Undefined until there is a channel and a peer. */
export function parseAddress(typed: string): Address | undefined {
  const [, channel, peerId, rest = ''] = /^\s*([\w-]+)[:\s]\s*(\S+)(.*)$/.exec(typed) ?? [];
  if (channel === undefined || peerId === undefined) return undefined;
  const words = rest.trim().split(/\s+/);
  const option = (name: string): string | undefined =>
    words.find((word) => word.startsWith(`${name}=`))?.slice(name.length + 1);
  return {
    channel,
    peerId,
    chatType: CHAT_TYPES.find((type) => words.includes(type)) ?? 'direct',
    accountId: option('account'),
    threadId: option('thread'),
    guildId: option('guild'),
    teamId: option('team'),
  };
}
