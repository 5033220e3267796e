import type { GatewayClient } from '../../gateway/client.ts';
import { NOT_A_GATEWAY, Unanswered, Unreachable } from '../../gateway/errors.ts';
import { type GatewayHealth, STALLED_MS } from '../../model/health.ts';
import { t } from '../../model/language.ts';
import { SECOND } from '../../model/time.ts';
import type { GatewayPresence } from '../access.ts';
import { type GatewaySigns, NOT_PAIRED_YET } from './presence.ts';

/** A connection that is back within this time was only dropped. */
const BLIP_MS = 3 * SECOND;

interface Signs extends Pick<GatewaySigns, 'lock' | 'isNamed' | 'wasOwner'> {
  presence?: GatewayPresence;
  client?: GatewayClient;
  /** It is connected, it is this installation's, and it may be read. */
  canAsk: boolean;
  lostAt?: number;
  deadPid?: number;
}

function whileConnected({ slots: { waitingSince }, startedAt, release }: GatewayClient): GatewayHealth {
  if (waitingSince === undefined || Date.now() - waitingSince < STALLED_MS)
    return { state: 'up', since: startedAt, release };
  const obstacle = { reason: t`The gateway is connected, and does not answer.`, hint: t`See "clawscope logs".` };
  return { state: 'silent', since: waitingSince, obstacle };
}

function stateIn({ presence, client, canAsk, lock, lostAt, isNamed, deadPid }: Signs): GatewayHealth {
  if (canAsk && client?.hello) return whileConnected(client);
  const { failure, hello } = client ?? {};
  const absent = { state: 'absent', since: lostAt, deadPid } as const;
  if (!presence) return absent;
  if ((lock?.role ?? 'gateway') !== 'gateway') return { ...absent, obstacle: presence.obstacle };
  if (hello || !failure) return { state: 'unasked', obstacle: presence.obstacle ?? NOT_PAIRED_YET };
  const obstacle = { reason: failure.message, hint: failure.hint };
  if (!(failure instanceof Unreachable) && failure.code !== NOT_A_GATEWAY)
    return { state: 'unasked', obstacle: presence.obstacle ?? NOT_PAIRED_YET };
  if (lostAt !== undefined && Date.now() - lostAt < BLIP_MS) return { state: 'connecting', since: lostAt };
  // Without a lock, something that takes the connection may be a gateway in a container.
  const isGone = !lock && !isNamed && (lostAt !== undefined || deadPid !== undefined);
  return isGone ? absent : { state: 'silent', since: lostAt, obstacle, mayBeBusy: failure instanceof Unanswered };
}

/** Whether the gateway is there and answers. Its channels are another question. */
export const judgeHealth = (signs: Signs): GatewayHealth => ({ ...stateIn(signs), wasUp: signs.wasOwner });
