import { GatewayClient, LOOK_MS } from '../../gateway/client.ts';
import { endpointAt } from '../../gateway/endpoint.ts';
import { grants } from '../../gateway/protocol.ts';
import { GatewaySource } from '../../gateway/source.ts';
import { Refusal } from '../../model/errors.ts';
import type { Installation, InstallationOptions } from '../../storage/installation.ts';
import { lockOn, serves, surroundingsOf } from './address.ts';

/**
 * Sessions served by a gateway, for when its files are not here. Local sessions come first where the operator named
 * their directory, where they are the gateway's own, and while the gateway cannot say whose they are.
 */
export async function openRemote(local: Installation, gatewayUrl?: string): Promise<InstallationOptions['remote']> {
  const address = gatewayUrl ?? local.config.settings.gateway?.remote?.url;
  if (address === undefined) return undefined;
  const hasFiles = local.sessions.length > 0 || local.inputs.listings.some(({ sessions }) => sessions.length > 0);
  if (hasFiles && local.paths.chosen && gatewayUrl === undefined) return undefined;
  const endpoint = endpointAt(address, surroundingsOf(local, lockOn(local)));
  if (hasFiles && local.paths.chosen) return undefined;

  const client = new GatewayClient(() => endpoint);
  // With no files to show instead, a slow link is worth a longer wait.
  await (hasFiles ? client.connect() : Promise.race([client.connect({ insist: true }), client.pause(2 * LOOK_MS)]));
  const { hello, failure } = client;
  if (!hello || !grants(hello, 'operator.read') || (hasFiles && serves(hello, local))) {
    client.close();
    if (hasFiles) return undefined;
    throw (
      failure ?? new Refusal('gateway-scope', 'The gateway grants no operator.read scope.', endpoint.credentialHint)
    );
  }
  // Without the config, reset and queue settings show their defaults. That is no reason to show nothing.
  const config = await client.call('config.get', {}, LOOK_MS).catch(() => undefined);
  return { source: new GatewaySource(client, endpoint.url), release: hello.server.version, config: config?.resolved };
}
