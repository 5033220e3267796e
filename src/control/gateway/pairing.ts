import { GatewayClient } from '../../gateway/client.ts';
import { endpointAt, localUrl } from '../../gateway/endpoint.ts';
import { AWAITS_APPROVAL, Unreachable } from '../../gateway/errors.ts';
import { grants } from '../../gateway/protocol.ts';
import { type Failure, Refusal } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { findGatewayLock } from '../../storage/gateway-lock.ts';
import type { Installation } from '../../storage/installation.ts';
import { remoteUrl, surroundingsOf } from './address.ts';
import { NO_ADMIN } from './presence.ts';

/** A gateway forgets a request after five minutes. */
const WAIT = { everyMs: 2 * SECOND, longestMs: 5 * MINUTE };

/** Gets this machine full access to its gateway: with the device key if that is needed, once someone approves it. */
export async function pair(
  local: Installation,
  namedUrl: string | undefined,
  onRequest: (waiting: Failure) => void,
): Promise<{ url: string; usesDevice: boolean }> {
  const around = surroundingsOf(local, findGatewayLock(local));
  const address = namedUrl ?? remoteUrl(local) ?? localUrl(around);
  if (address === undefined) throw new Unreachable(t`No gateway is known.`, t`Give its address with --gateway.`);
  const endpoint = endpointAt(address, around);
  const client = new GatewayClient(() => endpoint);
  try {
    for (let [deadline, told] = [Date.now() + WAIT.longestMs, '']; ; await client.pause(WAIT.everyMs)) {
      await client.connect({ insist: true });
      const { hello, failure } = client;
      if (hello && grants(hello, 'operator.admin')) return { url: endpoint.url, usesDevice: client.showsDevice };
      if (hello || !failure) throw new Refusal('gateway-scope', NO_ADMIN.reason, NO_ADMIN.hint);
      if (failure.code !== AWAITS_APPROVAL || Date.now() > deadline) throw failure;
      if (failure.hint !== told) onRequest(failure);
      told = failure.hint;
    }
  } finally {
    client.close();
  }
}
