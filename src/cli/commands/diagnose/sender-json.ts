import type { Config } from '../../../config/config.ts';
import type { RoutedSender } from '../../../inspect/routes/placement.ts';

export function senderJson(sender: RoutedSender, config: Config): object {
  const { address, names, turns, inferredFrom, sessionKey, setting } = sender;
  return {
    channel: address.channel,
    peer: address.peerId,
    name: names.at(-1) ?? null,
    turns,
    evidence: inferredFrom ? 'inferred' : 'recorded',
    inferredFrom,
    sessionKey,
    setting,
    ...config.locate(setting),
  };
}
