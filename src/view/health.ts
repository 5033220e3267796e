import { type ChannelHealth, channelName, type GatewayHealth, type Health, isChannelDown } from '../model/health.ts';
import { t } from '../model/language.ts';
import { counted, dollars } from '../model/numbers.ts';
import { termFor } from '../model/terms.ts';
import { roughDuration } from '../model/time.ts';
import { clip } from './layout.ts';
import { faint, inTone, joined, type Line, line, type Span, span, widthOf } from './line.ts';

const age = (since: number | undefined, now: number): string =>
  since === undefined ? '' : ` ${roughDuration(now - since)}`;

export const staleMark = (readAt: number, now: number): Span => span(t`(stale${age(readAt, now)})`, 'warn');

function gatewayPart({ state, since, wasUp, deadPid }: GatewayHealth, now: number, isBrief: boolean): Line {
  const time = isBrief ? '' : age(since, now);
  if (state === 'up') return line(t`gateway `, span('●', 'good'), faint(time));
  if (state === 'connecting') return line(span(t`gateway ◌ connecting`, 'warn'));
  if (state === 'unasked') return line(span(t`gateway ? no access`, 'warn'));
  if (state === 'silent') return line(span(t`gateway ✗ silent${time}`, 'bad'));
  return line(wasUp || deadPid ? span(t`gateway ✗ down${time}`, 'bad') : span(t`gateway ✗ not running`, 'warn'));
}

function channelPart(channel: ChannelHealth, now: number): Line {
  const { state, since } = channel;
  if (state === 'up') return line(`${channelName(channel)} `, span('●', 'good'));
  if (state === 'starting') return line(span(`${channelName(channel)} ◌`, 'warn'));
  return line(span(`${channelName(channel)} ✗ ${termFor(state)}${age(since, now)}`, 'bad'));
}

/** From the fullest to the shortest way of saying it. What is down is the last to go. */
function channelParts({ channels, channelDoubt, state }: GatewayHealth, now: number): Line[] {
  if (!channels) return state === 'up' ? [line(span(t`channels ?`, 'warn'))] : [[]];
  const down = channels.filter(isChannelDown);
  const named = (some: ChannelHealth[]): Line => joined(some.map((one) => channelPart(one, now)));
  const which = down.length > 1 ? counted(down.length, 'channel') : down.map(channelName).join();
  const count = which ? line(span(`${which} ✗`, 'bad')) : [];
  const ways = [named([...down, ...channels.filter((one) => !isChannelDown(one))]), named(down), count];
  if (channelDoubt?.readAt === undefined) return ways;
  const stale = line(' ', staleMark(channelDoubt.readAt, now));
  return ways.map((way) => (way.length > 0 ? line(inTone(way, 'faint'), stale) : way));
}

export function spentText({ dollars: amount, isPartial, isListPrice }: NonNullable<Health['spentToday']>): string {
  const sum = `${isPartial ? '≥' : ''}${dollars(amount)}`;
  return isListPrice ? t`today ${sum} at list price` : t`today ${sum}`;
}

/** `gateway ● 3h · telegram ✗ stopped 4m · 2 failing · today $3.10`, then ever shorter, with the good news going first. */
export function healthLines({ gateway, failing, approvals, spentToday }: Health, now: number): Line[] {
  const [all = [], down = all, count = down] = gateway ? channelParts(gateway, now) : [];
  const [full, brief] = [false, true].map((isBrief) => (gateway ? gatewayPart(gateway, now, isBrief) : []));
  const failed = joined([
    !!failing && span(t`${failing} failing`, 'bad'),
    !!approvals && span(t`${approvals} to approve`, 'warn'),
  ]);
  const spent = line(spentToday && spentText(spentToday));
  return [
    [full, all, failed, spent],
    [full, down, failed, spent],
    [full, down, failed],
    [brief, down, failed],
    [brief, count, failed],
  ].map((parts) => joined(parts.filter((part) => part !== undefined && part.length > 0)));
}

export function healthLine(health: Health, now: number, width: number): Line {
  const ways = healthLines(health, now);
  return ways.find((way) => widthOf(way) <= width) ?? clip(ways.at(-1) ?? [], width);
}
