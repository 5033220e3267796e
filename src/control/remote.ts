import type { Installation, InstallationOptions } from '../storage/installation.ts';

/** Sessions served by a gateway, for when there are no local files to read. */
export async function openRemote(_local: Installation, _gatewayUrl?: string): Promise<InstallationOptions['remote']> {
  return undefined;
}
