import fs from 'node:fs';
import { agentStores } from '../../../storage/layout.ts';
import type { StateCheck } from '../check.ts';

export const unusedStore: StateCheck = ({ installation: { paths, config, sources } }) => {
  if (!sources.every(({ files }) => files) || !config.settings.session?.store) return [];
  return agentStores(paths, { ...config.settings, session: {} })
    .filter(({ store }) => fs.existsSync(store) && !sources.some(({ location }) => location === store))
    .map(({ store }) => ({
      code: 'unused-store',
      severity: 'info',
      message: `${store} is not read, since session.store points elsewhere. Its sessions were not examined.`,
      fix: 'To examine them, as in a directory copied from another machine, add --set session.store=null.',
      ...config.locate('session.store'),
    }));
};
