import type { Settings } from '../config/schema.ts';
import { asFailure } from '../model/errors.ts';
import { type ChannelHealth, channelName, type GatewayHealth, isChannelDown } from '../model/health.ts';
import { t } from '../model/language.ts';
import { own } from '../model/lenient.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { enabledChannels } from '../rules/channels.ts';
import { Cached } from './cached.ts';
import { type GatewayClient, LOOK_MS } from './client.ts';
import type { Answer, ChannelAccount } from './protocol.ts';

/** No event says that a channel has stopped. */
const AGE_MS = { steady: 15 * SECOND, starting: 3 * SECOND };
/** How long after its start an account may be without a connection. OpenClaw allows itself the same. */
const STARTING_MS = 120 * SECOND;
/** OpenClaw's own verdicts on an account that is running and takes no messages. */
const STALLED = ['stale-socket', 'stuck', 'blocked', 'ingress-unavailable'];

type Told = Answer<'channels.status'>;

function stateOf(account: ChannelAccount, now: number): ChannelHealth['state'] {
  const { configured, linked, running, connected, lastStartAt = 0, lastConnectedAt = 0, lastError } = account;
  if (linked === false) return 'logged out';
  if (configured === false) return 'not set up';
  if (running === false) return 'stopped';
  if (STALLED.includes(account.healthState ?? '')) return 'stalled';
  if (connected !== false) return 'up';
  return !lastError && lastConnectedAt < lastStartAt && now - lastStartAt < STARTING_MS ? 'starting' : 'disconnected';
}

function healthOf(channel: string, account: ChannelAccount, now: number): ChannelHealth {
  const state = stateOf(account, now);
  const name = { channel, account: account.accountId === 'default' ? undefined : account.accountId };
  if (state === 'up' || state === 'starting') return { ...name, state };
  const since = state === 'stopped' ? account.lastStopAt : account.lastDisconnect?.at;
  return { ...name, state, since, error: account.lastError };
}

/** A gateway also lists channels that nobody has set up, and leaves out those whose plugin it has not loaded. */
function channelsIn({ channelAccounts, ts = Date.now(), partial }: Told, settings: Settings): ChannelHealth[] {
  const wanted = enabledChannels(settings);
  const listed = Object.entries(channelAccounts).flatMap(([channel, accounts]) => {
    const enabled = accounts.filter((account) => account.enabled !== false);
    const setUp = enabled.filter(({ configured }) => configured !== false);
    const meant = setUp.length === 0 && wanted.includes(channel) ? enabled : setUp;
    return meant.map((account) => healthOf(channel, account, ts));
  });
  const missing = partial ? [] : wanted.filter((channel) => !own(channelAccounts, channel));
  return [...listed, ...missing.map((channel): ChannelHealth => ({ channel, state: 'not loaded' }))];
}

/** What a gateway says of its channels. Its last word stands while it cannot be asked. */
export class ChannelReader {
  private readonly told: Cached<Told>;
  private last?: { told: Told; readAt: number; channels: ChannelHealth[] };

  constructor(
    private readonly client: GatewayClient,
    private readonly settings: () => Settings,
  ) {
    const isStarting = (told: Told): boolean => channelsIn(told, settings()).some(({ state }) => state === 'starting');
    const ask = (): Promise<Told> => client.look('channels.status', {}, MINUTE);
    this.told = new Cached(client, ask, (told) => (isStarting(told) ? AGE_MS.starting : AGE_MS.steady));
    client.subscribe(({ type }) => type === 'channels' && this.told.expire());
  }

  async read(): Promise<Pick<GatewayHealth, 'channels' | 'channelDoubt'>> {
    try {
      const told = await this.client.slots.meanwhile(this.told.read(), LOOK_MS);
      if (told !== this.last?.told) this.last = { told, readAt: Date.now(), channels: this.following(told) };
      const why = t`The gateway could not ask every channel: ${told.warnings?.join('; ') ?? t`no reason given`}.`;
      return { channels: this.last.channels, channelDoubt: told.partial ? { why } : undefined };
    } catch (error) {
      return this.kept(asFailure(error).message);
    }
  }

  kept(why: string): Pick<GatewayHealth, 'channels' | 'channelDoubt'> {
    return { channels: this.last?.channels, channelDoubt: { why, readAt: this.last?.readAt } };
  }

  /** A channel that was down has not recovered by being started again. It has once it connects. */
  private following(told: Told): ChannelHealth[] {
    const down = new Map(this.last?.channels.filter(isChannelDown).map((one) => [channelName(one), one]));
    return channelsIn(told, this.settings()).map((one) =>
      one.state === 'starting' ? (down.get(channelName(one)) ?? one) : one,
    );
  }
}
