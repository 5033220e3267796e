import type { ProfileName } from '../../model/release.ts';
import { SESSION_RULES, type SessionRules } from './sessions.ts';

/** How one release behaves. The other tables in this directory are looked up by its `name`. */
export interface Profile extends SessionRules {
  name: ProfileName;
}

export const profileNamed = (name: ProfileName): Profile => ({ name, ...SESSION_RULES[name] });
