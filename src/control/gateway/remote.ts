import { GatewayClient, LOOK_MS } from '../../gateway/client.ts';
import { endpointAt, isListening, localUrl } from '../../gateway/endpoint.ts';
import { unanswered } from '../../gateway/errors.ts';
import { grants } from '../../gateway/protocol.ts';
import { GatewaySource } from '../../gateway/source.ts';
import { asFailure, BadInput, type Failure, Refusal } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { findGatewayLock } from '../../storage/gateway-lock.ts';
import type { Installation, InstallationOptions } from '../../storage/installation.ts';
import { isStoredElsewhere } from '../../storage/installation.ts';
import { remoteUrl, serves, surroundingsOf } from './address.ts';

type Remote = InstallationOptions['remote'];

/** Undefined if `mayStay`, and the gateway serves the local files. */
async function connectTo(address: string, local: Installation, mayStay: boolean): Promise<Remote> {
  const endpoint = endpointAt(address, surroundingsOf(local, findGatewayLock(local)));
  const client = new GatewayClient(() => endpoint);
  // With no files to show instead, a slow link is worth a longer wait.
  await (mayStay ? client.connect() : Promise.race([client.connect({ insist: true }), client.pause(2 * LOOK_MS)]));
  const { hello, failure } = client;
  if (!hello || !grants(hello, 'operator.read') || (mayStay && serves(hello, local))) {
    client.close();
    if (!hello) throw failure ?? unanswered(endpoint);
    if (grants(hello, 'operator.read')) return undefined;
    throw new Refusal('gateway-scope', t`The gateway grants no operator.read scope.`, endpoint.credentialHint);
  }
  // Without the config, reset and queue settings show their defaults. That is no reason to show nothing.
  const config = await client.call('config.get', {}, LOOK_MS).catch(() => undefined);
  return { source: new GatewaySource(client, endpoint.url), release: hello.server.version, config: config?.resolved };
}

/** The gateway of this state directory serves what its files no longer hold. Another one on its port must not. */
async function servingStore(local: Installation, named?: string): Promise<{ remote?: Remote; missed?: Failure }> {
  const own = localUrl(surroundingsOf(local, findGatewayLock(local)));
  const address = named ?? remoteUrl(local) ?? own;
  if (address === undefined || (address === own && !(await isListening(own)))) return {};
  try {
    const remote = await connectTo(address, local, false);
    const hello = remote?.source instanceof GatewaySource ? remote.source.client.hello : undefined;
    const isAnother = address === own && !named && hello?.snapshot?.stateDir !== undefined && !serves(hello, local);
    if (isAnother) remote?.source.close();
    return isAnother ? {} : { remote };
  } catch (error) {
    if (named !== undefined) throw error;
    return { missed: asFailure(error) };
  }
}

/**
 * Sessions served by a gateway, for when its files are not here. Unless the operator insists, local sessions come first
 * where their directory was named, where they are the gateway's own, and when it cannot be reached: `missed` says why.
 */
export async function openRemote(
  local: Installation,
  { gatewayUrl, insists }: { gatewayUrl?: string; insists: boolean },
): Promise<{ remote?: Remote; missed?: Failure }> {
  if (isStoredElsewhere(local)) return servingStore(local, gatewayUrl);
  const address = gatewayUrl ?? remoteUrl(local);
  if (address === undefined) return {};
  const hasFiles = local.sessions.length > 0 || local.inputs.listings.some(({ sessions }) => sessions.length > 0);
  const mayStay = hasFiles && !insists;
  if (mayStay && local.paths.chosen) {
    // A mistyped address is still refused.
    if (gatewayUrl !== undefined) endpointAt(gatewayUrl, surroundingsOf(local, undefined));
    return {};
  }
  try {
    return { remote: await connectTo(address, local, mayStay) };
  } catch (error) {
    if (!mayStay || (gatewayUrl !== undefined && error instanceof BadInput)) throw error;
    return { missed: asFailure(error) };
  }
}
