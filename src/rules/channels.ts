import type { Settings } from '../config/schema.ts';

/** Sections of `channels` that name no channel that is started. */
const SHARED_SECTIONS = ['defaults', 'modelByChannel', 'webchat'];

/** The channels that the config sets up, and does not switch off. */
export function enabledChannels({ channels = {} }: Settings): string[] {
  return Object.entries(channels).flatMap(([name, channel]) => {
    const accounts = Object.values(channel.accounts ?? {});
    const isOff = channel.enabled === false || (accounts.length > 0 && accounts.every((one) => one.enabled === false));
    return isOff || SHARED_SECTIONS.includes(name) || Object.keys(channel).length === 0 ? [] : name;
  });
}
