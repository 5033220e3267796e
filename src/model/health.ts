import { SECOND } from './time.ts';

/** One account of a channel that should be running. */
export interface ChannelHealth {
  channel: string;
  /** Absent for the default account. */
  account?: string;
  state: 'up' | 'starting' | 'stopped' | 'disconnected' | 'stalled' | 'logged out' | 'not set up' | 'not loaded';
  /** When it went down. */
  since?: number;
  error?: string;
}

/** What is known of the gateway that serves, or should serve, an installation. */
export interface GatewayHealth {
  /** `silent`: one should be there, and does not answer. `unasked`: something answers, but cannot be questioned. */
  state: 'up' | 'connecting' | 'silent' | 'absent' | 'unasked';
  /** When it started, or when it was lost. */
  since?: number;
  /** While it is up. */
  release?: string;
  /** Why it is not up, and what to do. */
  obstacle?: { reason: string; hint: string };
  /** It is `silent`, but may only be busy. Whoever can wait should, before calling it down. */
  mayBeBusy?: boolean;
  /** The process named by a lock that was left behind. */
  deadPid?: number;
  /** This process has seen it up. */
  wasUp?: boolean;
  /** The latest that it told. */
  channels?: ChannelHealth[];
  /** Set when `channels` is not current, or not complete: why, and when it was read. */
  channelDoubt?: { why: string; readAt?: number };
}

/** The first thing that an operator wants to know. */
export interface Health {
  /** Absent for native state, which has none. */
  gateway?: GatewayHealth;
  /** Sessions whose turns fail. Unknown until the doctor has looked. */
  failing?: number;
  /** Turns that wait for someone to approve a command. */
  approvals?: number;
  /** Absent when no call of today has a price. `isPartial` when some have none, or were not read. */
  spentToday?: { dollars: number; isPartial: boolean; isListPrice?: boolean };
}

/** A gateway is deaf for several seconds during its first turn, or a large write. */
export const STALLED_MS = 20 * SECOND;

export const isChannelDown = ({ state }: ChannelHealth): boolean => state !== 'up' && state !== 'starting';

export const channelName = ({ channel, account }: ChannelHealth): string =>
  account === undefined ? channel : `${channel}/${account}`;
