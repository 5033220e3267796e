import path from 'node:path';
import type { Finding, Unchecked } from '../../model/finding.ts';
import { type ChannelHealth, channelName, type GatewayHealth, isChannelDown } from '../../model/health.ts';
import { t } from '../../model/language.ts';
import { listed } from '../../model/numbers.ts';
import { roughDuration } from '../../model/time.ts';
import { enabledChannels } from '../../rules/channels.ts';
import type { Installation } from '../../storage/installation.ts';
import type { Coverage } from '../coverage.ts';
import { withDismissals } from '../dismissed.ts';

const RESTART = t`Restart it with "openclaw gateway restart".`;

const CHANNEL_FAULTS: Record<string, { says: string; fix(channel: string): string }> = {
  stopped: { says: t`is not running`, fix: () => t`See why in "clawscope logs". ${RESTART}` },
  disconnected: {
    says: t`is not connected`,
    fix: () => t`Check the network and its credentials: "openclaw channels status --probe".`,
  },
  stalled: { says: t`is running, but receives nothing`, fix: () => t`See why in "clawscope logs". ${RESTART}` },
  'logged out': { says: t`is logged out`, fix: (channel) => t`Run "openclaw channels login --channel ${channel}".` },
  'not set up': {
    says: t`is enabled, but lacks its credentials`,
    fix: (channel) => t`Add them with "openclaw channels add", or set channels.${channel}.enabled to false.`,
  },
  'not loaded': {
    says: t`is in the config, but the gateway has not loaded it`,
    fix: (channel) =>
      t`Install and allow its plugin ("openclaw plugins list"), or set channels.${channel}.enabled to false.`,
  },
};

const lately = (since: number | undefined, now: number): string =>
  since === undefined ? '' : t` (for ${roughDuration(now - since)})`;

/** OpenClaw would find it by itself. A directory that only --state-dir names is taken for a copy. */
function isInPlace({ options, paths: { stateDir, home } }: Installation): boolean {
  const isAtHome = path.dirname(stateDir) === home && /^\.openclaw(-|$)/.test(path.basename(stateDir));
  return options.stateDir === undefined || isAtHome;
}

function gatewayDown(installation: Installation, health: GatewayHealth, now: number): Finding {
  const { state, since, deadPid, wasUp, obstacle, mayBeBusy } = health;
  const channels = enabledChannels(installation.config.settings);
  const isOriginal = deadPid !== undefined || isInPlace(installation);
  const isAlarming = wasUp || state === 'silent' || (isOriginal && channels.length > 0);
  const cause = deadPid === undefined ? '' : t` The last one (pid ${deadPid}) crashed or was killed: it left its lock.`;
  const what = state === 'silent' ? t`The gateway is not answering` : t`No gateway is serving this state`;
  const effect = channels.length > 0 && !mayBeBusy ? t`, so nobody is answered on ${listed(channels)}` : '';
  const start = t`Start it with "openclaw gateway start". "clawscope logs" may say why it stopped.`;
  const copy = t`Nothing, if this is a copy. Otherwise start it with "openclaw gateway start".`;
  return {
    code: 'gateway-down',
    extent: deadPid,
    severity: isAlarming ? 'warning' : 'info',
    message: t`${what}${lately(since, now)}${isAlarming ? effect : ''}.${cause}${obstacle ? ` ${obstacle.reason}` : ''}`,
    fix:
      state === 'silent'
        ? t`It may be starting, or only busy. If it stays so, see "clawscope logs", and run "openclaw gateway restart".`
        : (obstacle?.hint ?? (isAlarming || isOriginal ? start : copy)),
  };
}

function channelDown(health: ChannelHealth, { channelDoubt }: GatewayHealth, now: number): Finding | [] {
  const { channel, state, since, error } = health;
  const fault = CHANNEL_FAULTS[state];
  if (!fault) return [];
  const said = error ? t` Its last error: ${error.replace(/[.\s]*$/, '.')}` : '';
  const age = channelDoubt?.readAt === undefined ? '' : t` That was ${roughDuration(now - channelDoubt.readAt)} ago.`;
  return {
    code: 'channel-down',
    severity: 'error',
    subject: channelName(health),
    message: t`${channelName(health)} ${fault.says}${lately(since, now)}, so nobody there is answered.${said}${age}`,
    fix: fault.fix(channel),
  };
}

/** What only a gateway's state or answers can show. */
export function gatewayFindings(installation: Installation, health: GatewayHealth | undefined, now: number): Finding[] {
  if (!health) return [];
  const isDown = health.state === 'absent' || health.state === 'silent';
  const channels = (health.channels ?? []).filter(isChannelDown).flatMap((one) => channelDown(one, health, now));
  return withDismissals(isDown ? [gatewayDown(installation, health, now), ...channels] : channels, installation);
}

/** The gateway's findings before those of the files. No start will work on a config that it rejects. */
export function withGatewayFindings(ofGateway: readonly Finding[], inFiles: readonly Finding[]): Finding[] {
  const isRejected = inFiles.some(({ code, severity }) => code === 'invalid-config' && severity === 'error');
  const fix = t`Correct the config first: it will not start on this one. See invalid-config.`;
  return [...ofGateway.map((one) => (isRejected && one.code === 'gateway-down' ? { ...one, fix } : one)), ...inFiles];
}

export function gatewayUnchecked(health: GatewayHealth | undefined): Unchecked[] {
  const starting = (health?.channels ?? []).filter(({ state }) => state === 'starting').map(channelName);
  if (health?.channelDoubt) return [{ what: t`whether the channels are connected`, why: health.channelDoubt.why }];
  return starting.map((name) => ({ what: t`whether ${name} connects`, why: t`It is still starting.` }));
}

export function coverageWithGateway({ checked, unchecked }: Coverage, health: GatewayHealth | undefined): Coverage {
  const asked = health?.channelDoubt ? t`the gateway` : t`the gateway and its channels`;
  return {
    checked: health?.state === 'up' ? [...checked, asked] : checked,
    unchecked: [...gatewayUnchecked(health), ...unchecked],
  };
}
