import type { Surroundings } from '../../gateway/endpoint.ts';
import type { Hello } from '../../gateway/protocol.ts';
import { gatewayRules } from '../../rules/profiles/gateway.ts';
import { type GatewayLock, isSameFile } from '../../storage/gateway-lock.ts';
import type { Installation } from '../../storage/installation.ts';

/** What decides where an installation's gateway is, and which token it gets. */
export const surroundingsOf = (
  { config, options, paths, detection }: Installation,
  lock: GatewayLock | undefined,
): Surroundings => ({
  settings: config.settings,
  configEnv: config.env,
  processEnv: options.env,
  home: paths.home,
  stateDir: paths.stateDir,
  lockedPort: lock?.port,
  portProfile:
    paths.profile === 'dev' || gatewayRules(detection.release ?? detection.profile).keepsProfilesApart
      ? paths.profile
      : undefined,
});

/** The gateway elsewhere that this machine's clients are set to use. */
export const remoteUrl = ({ config: { env, settings } }: Installation): string | undefined =>
  env.OPENCLAW_GATEWAY_URL?.trim() || (settings.gateway?.mode === 'remote' ? settings.gateway.remote?.url : undefined);

export function serves({ snapshot }: Hello, { paths }: Installation): boolean {
  return snapshot?.stateDir !== undefined && isSameFile(snapshot.stateDir, paths.stateDir);
}
